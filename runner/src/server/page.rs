//! Where the page's files come from: a folder, the binary itself, or nowhere.

use axum::Router;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use include_dir::{Dir, DirEntry, File};
use std::path::{Path, PathBuf};
use tower_http::services::ServeDir;

const NO_PAGE: &str = "the page is not built; run `cargo xtask page` in kerf's source folder, or pass `--page DIR`";
const OTHER_WAYS: &str =
    "`cargo xtask dist` there makes a kerf that has the page inside, and its archive's site/ is such a DIR";
const WHAT_TO_CHOOSE: &str = "it takes the archive's site/, or the dist/ of `cargo xtask page`";

pub enum Page {
    Chosen(PathBuf),
    /// While kerf is worked on, the page is built apart from it.
    #[cfg_attr(has_page, expect(dead_code))]
    BesideSources(PathBuf),
    #[cfg_attr(not(has_page), expect(dead_code))]
    Inside(&'static Dir<'static>),
}

impl Page {
    pub fn new(chosen: Option<&Path>) -> Self {
        chosen.map_or_else(Self::own, |folder| Self::Chosen(folder.into()))
    }

    #[cfg(has_page)]
    fn own() -> Self {
        static FILES: Dir = include_dir::include_dir!("$KERF_PAGE_INSIDE");
        Self::Inside(&FILES)
    }

    #[cfg(not(has_page))]
    fn own() -> Self {
        Self::BesideSources(Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("dist"))
    }

    /// How to get the page, if it is not there.
    pub fn advice(&self) -> Option<String> {
        let why = option_env!("KERF_WHY_NO_PAGE").map(|why| format!(". When this kerf was compiled, {why}"));
        match self {
            Self::Inside(_) => None,
            Self::Chosen(folder) | Self::BesideSources(folder) if folder.join("index.html").is_file() => None,
            Self::Chosen(folder) => Some(format!("`--page {}` has no index.html; {WHAT_TO_CHOOSE}", folder.display())),
            Self::BesideSources(_) => Some(format!("{NO_PAGE}. {OTHER_WAYS}{}", why.unwrap_or_default())),
        }
    }

    pub fn router(&self) -> Router {
        // Visitors are not told of the machine's folders.
        let missing =
            if matches!(self, Self::Chosen(_)) { self.advice().map(|_| NO_PAGE.into()) } else { self.advice() };
        let missing = missing.unwrap_or("not found".into());
        let missing = get(move || async move { (StatusCode::NOT_FOUND, missing) });
        match self {
            Self::Chosen(folder) | Self::BesideSources(folder) => {
                Router::new().fallback_service(ServeDir::new(folder).fallback(missing))
            }
            Self::Inside(files) => with_folder(Router::new(), files).fallback_service(missing),
        }
    }
}

fn with_folder(router: Router, folder: &'static Dir) -> Router {
    folder.entries().iter().fold(router, |router, entry| match entry {
        DirEntry::Dir(folder) => with_folder(router, folder),
        DirEntry::File(file) => with_file(router, file),
    })
}

fn with_file(router: Router, file: &'static File) -> Router {
    let (path, bytes) = (file.path(), file.contents());
    let kind = mime_guess::from_path(path).first_or_octet_stream().to_string();
    // Browsers ask again at each visit, and the tag spares them the megabytes.
    let tag = format!("\"{:08x}-{:x}\"", crc32fast::hash(bytes), bytes.len());
    let answer = get(move |request: HeaderMap| async move {
        let known = request.get(header::IF_NONE_MATCH).and_then(|tags| tags.to_str().ok());
        match known.is_some_and(|known| known.contains(&tag)) {
            true => (StatusCode::NOT_MODIFIED, [(header::ETAG, tag)]).into_response(),
            false => ([(header::CONTENT_TYPE, kind), (header::ETAG, tag)], bytes).into_response(),
        }
    });
    let router = if path == "index.html" { router.route("/", answer.clone()) } else { router };
    router.route(&format!("/{}", path.to_string_lossy().replace('\\', "/")), answer)
}
