//! Finds the manifests of Vulkan drivers, so that each can have a process of its own.
//!
//! The folders are the Vulkan loader's, and those of browsers, which ship SwiftShader where the
//! loader does not look.

use super::Driver;
use std::env;
use std::path::{Path, PathBuf};

/// A list of manifests that replaces the search.
const ONLY_THESE: &str = "KERF_VULKAN_DRIVERS";

/// The loader reads the first since 1.3.207, and the second before.
const LOADER_VARIABLES: [&str; 2] = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"];

const BROWSER_FOLDERS: [&str; 8] = [
    "/usr/lib/chromium",
    "/usr/lib64/chromium",
    "/usr/lib/chromium-browser",
    "/usr/lib64/chromium-browser",
    "/snap/chromium/current/usr/lib/chromium-browser",
    "/opt/google/chrome",
    "/opt/microsoft/msedge",
    "/Applications/Google Chrome.app/Contents/Frameworks/Google Chrome Framework.framework/Libraries",
];

pub fn find() -> Vec<Driver> {
    let mut manifests = Vec::new();
    for manifest in candidates().iter().flat_map(|path| manifests_at(path)).filter_map(|path| path.canonicalize().ok())
    {
        if !manifests.contains(&manifest) {
            manifests.push(manifest);
        }
    }
    let driver = |manifest: PathBuf| {
        // Implicit layers, such as overlays, would be a step that no route names.
        let isolation = [("VK_ADD_DRIVER_FILES", "".into()), ("VK_LOADER_LAYERS_DISABLE", "~implicit~".into())];
        Driver {
            environment: LOADER_VARIABLES
                .map(|name| (name, manifest.clone().into()))
                .into_iter()
                .chain(isolation)
                .collect(),
        }
    };
    // Windows lists its drivers in the registry, so there the loader chooses.
    cfg!(windows).then(Driver::default).into_iter().chain(manifests.into_iter().map(driver)).collect()
}

fn candidates() -> Vec<PathBuf> {
    if env::var_os(ONLY_THESE).is_some() {
        return paths(ONLY_THESE, "");
    }
    let home = env::home_dir().unwrap_or_default();
    let in_home = |folder: &str| home.join(folder).display().to_string();
    let roots = [
        paths("XDG_CONFIG_HOME", &in_home(".config")),
        paths("XDG_CONFIG_DIRS", "/etc/xdg"),
        vec!["/etc".into()],
        paths("XDG_DATA_HOME", &in_home(".local/share")),
        paths("XDG_DATA_DIRS", ""),
        vec!["/usr/local/share".into(), "/usr/share".into(), "/usr/local/nvidia/share".into()],
    ];
    let swiftshader = BROWSER_FOLDERS
        .iter()
        .map(|folder| Path::new(folder).join("vk_swiftshader_icd.json"))
        .find(|path| path.is_file());
    (LOADER_VARIABLES.iter().chain(&["VK_ADD_DRIVER_FILES"]).flat_map(|name| paths(name, "")))
        .chain(roots.into_iter().flatten().map(|root| root.join("vulkan/icd.d")))
        .chain(swiftshader)
        .collect()
}

fn paths(variable: &str, default: &str) -> Vec<PathBuf> {
    let list = env::var_os(variable).filter(|list| !list.is_empty()).unwrap_or_else(|| default.into());
    env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect()
}

/// The file itself, or the manifests in a folder.
fn manifests_at(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = path.read_dir() else { return vec![path.into()] };
    let mut manifests: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    manifests.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    manifests.sort();
    manifests
}
