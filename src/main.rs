use std::process::ExitCode;

fn main() -> ExitCode {
    kernel_assay::main(&kernel_assay::Registry::builtin())
}
