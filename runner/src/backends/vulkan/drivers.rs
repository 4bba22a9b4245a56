//! Finds the manifests of Vulkan drivers, so that each can have a process of its own.
//!
//! The folders are the Vulkan loader's, and those of browsers, which ship SwiftShader where the
//! loader does not look.

use crate::backends::{Driver, search};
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

pub fn in_folder(root: &Path) -> Vec<Driver> {
    if env::var_os(ONLY_THESE).is_some() {
        return Vec::new();
    }
    let manifests = search::all(root, &["*.json", "share/vulkan/icd.d/*.json"]);
    manifests.iter().filter_map(|manifest| Some(Driver { root: Some(root.into()), ..driver(manifest)? })).collect()
}

pub fn of_system() -> Vec<Driver> {
    let manifests = candidates()
        .into_iter()
        .flat_map(|path| if path.is_dir() { search::all(&path, &["*.json"]) } else { vec![path] });
    // Windows lists its drivers in the registry, so there the loader chooses.
    cfg!(windows).then(Driver::default).into_iter().chain(manifests.filter_map(|manifest| driver(&manifest))).collect()
}

fn driver(manifest: &Path) -> Option<Driver> {
    let manifest = manifest.canonicalize().ok()?;
    let contents: serde_json::Value = serde_json::from_slice(&std::fs::read(&manifest).ok()?).ok()?;
    let library = manifest.parent()?.join(contents["ICD"]["library_path"].as_str()?);
    let needs =
        [Some(manifest.clone()), library.canonicalize().ok().and_then(|library| Some(library.parent()?.into()))];
    // Implicit layers, such as overlays, would be a step that no route names.
    let alone = Driver { needs: needs.into_iter().flatten().collect(), ..Driver::default() }
        .with("VK_ADD_DRIVER_FILES", "")
        .with("VK_LOADER_LAYERS_DISABLE", "~implicit~");
    Some(LOADER_VARIABLES.iter().fold(alone, |driver, variable| driver.with(variable, &manifest)))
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
