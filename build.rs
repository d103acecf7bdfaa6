fn main() {
    // `include_dir!` embeds these folders but cannot tell cargo to watch them.
    println!("cargo::rerun-if-changed=shaders");
    println!("cargo::rerun-if-changed=suites");

    // Results say how the binary was built, since its `cpu` timings depend on that.
    let [profile, level] =
        ["PROFILE", "OPT_LEVEL"].map(|name| std::env::var(name).unwrap_or_default());
    println!("cargo::rustc-env=BUILD_PROFILE={profile}, opt-level {level}");
}
