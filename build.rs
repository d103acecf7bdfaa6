use std::fmt::Write;
use std::path::{Path, PathBuf};

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=shaders");
    // `include_dir!` embeds these folders but cannot tell cargo to watch them.
    println!("cargo::rerun-if-changed=examples/arrays");
    println!("cargo::rerun-if-changed=ops");
    println!("cargo::rerun-if-changed=suites");

    // Results say how the binary was built, since its `cpu` timings depend on that.
    let variable = |name| std::env::var(name).unwrap_or_default();
    println!(
        "cargo::rustc-env=BUILD_PROFILE={}, opt-level {}",
        variable("PROFILE"),
        variable("OPT_LEVEL")
    );

    // A plain table, so that the library can read a shader's constants as it is compiled.
    let mut table = String::new();
    list_files(Path::new("shaders"), "", &mut table)?;
    std::fs::write(PathBuf::from(variable("OUT_DIR")).join("shaders.rs"), format!("&[\n{table}]"))
}

fn list_files(folder: &Path, prefix: &str, table: &mut String) -> std::io::Result<()> {
    let mut paths: Vec<PathBuf> =
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    paths.sort();
    for path in paths {
        let name = format!("{prefix}{}", path.file_name().unwrap_or_default().display());
        if path.is_dir() {
            list_files(&path, &format!("{name}/"), table)?;
        } else if name.ends_with(".wgsl") || name.ends_with(".toml") {
            let text =
                format!(r#"include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/{name}"))"#);
            _ = writeln!(table, "({name:?}, {text}),");
        }
    }
    Ok(())
}
