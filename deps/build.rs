//! Cargo's build script: compiles the C++ shim and reads Julia's struct layouts from its headers.
//!
//! `LLVM_CONFIG` names the `llvm-config` whose headers the shim uses. With the `julia` feature,
//! `JLRS_JULIA_DIR` names the Julia installation, and the library links to that Julia's own LLVM.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn main() {
    let llvm_config = required("LLVM_CONFIG");
    announce_llvm_version(&llvm_config);
    // Clippy links nothing.
    if !cfg!(clippy) {
        compile_shim(&llvm_config);
        stand_in_for_libffi();
    }
    if env::var_os("CARGO_FEATURE_JULIA").is_some() {
        let julia = PathBuf::from(required("JLRS_JULIA_DIR"));
        write_julia_layout(&julia);
        link_to_julia(&julia);
    }
}

fn required(name: &str) -> String {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).unwrap_or_else(|_| {
        panic!(
            "{name} is not set. Build with `make` or `Pkg.build(\"RustLowering\")`, which set it."
        )
    })
}

fn out_dir() -> PathBuf {
    PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"))
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn announce_llvm_version(llvm_config: &str) {
    let version = output_of(Command::new(llvm_config).arg("--version"));
    let major: u32 = version.split('.').next().and_then(|n| n.parse().ok()).expect("a version");
    println!("cargo::rustc-check-cfg=cfg(llvm_22)");
    if major >= 22 {
        println!("cargo::rustc-cfg=llvm_22");
    }
}

fn compile_shim(llvm_config: &str) {
    let headers = output_of(Command::new(llvm_config).arg("--includedir"));
    println!("cargo::rerun-if-changed=deps/shim");
    let mut sources: Vec<PathBuf> = fs::read_dir("deps/shim")
        .expect("deps/shim is part of the package")
        .map(|entry| entry.expect("deps/shim is readable").path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "cpp"))
        .collect();
    sources.sort();
    // As one unit, since most of the time goes in reading LLVM's headers.
    let includes: String = sources.iter().map(|path| format!("#include {path:?}\n")).collect();
    let whole = out_dir().join("shim.cpp");
    fs::write(&whole, includes).expect("OUT_DIR is writable");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .debug(false)
        .define("NDEBUG", None)
        .flags([
            "-fno-rtti",
            "-fno-exceptions",
            "-fvisibility-inlines-hidden",
            "-isystem",
            &headers,
        ])
        .include(".")
        .file(whole)
        .compile("shim");
}

/// Runs `deps/layout.c`, which prints Julia's offsets as Rust constants.
fn write_julia_layout(julia: &Path) {
    println!("cargo::rerun-if-changed=deps/layout.c");
    let headers = julia.join("include/julia");
    println!("cargo::rerun-if-changed={}", headers.join("julia_version.h").display());
    let out = out_dir();
    let program = out.join("layout");
    let mut compiler = cc::Build::new().get_compiler().to_command();
    output_of(compiler.arg("-isystem").arg(headers).arg("deps/layout.c").arg("-o").arg(&program));
    let constants = output_of(&mut Command::new(program));
    fs::write(out.join("julia_layout.rs"), constants).expect("OUT_DIR is writable");
}

/// No run path is recorded: a Julia that has not loaded these very libraries must fail to load
/// ours, and not pull in a second LLVM.
fn link_to_julia(julia: &Path) {
    let private = julia.join("lib/julia");
    println!("cargo::rustc-link-search=native={}", private.display());
    // First, as it is for LLVM itself: it overrides some of LLVM's weak symbols, and we must agree
    // with LLVM on their addresses.
    println!("cargo::rustc-link-lib=dylib:+verbatim=libjulia-codegen.so");
    println!("cargo::rustc-link-lib=dylib:+verbatim=libLLVM-18jl.so");
    // Compiled code finds the loaded library by this name, and so holds no path.
    println!("cargo::rustc-link-arg=-Wl,-soname,librustlowering.so");
}

/// inkwell has the linker look for libffi, which only an LLVM that is linked statically needs.
fn stand_in_for_libffi() {
    fs::write(out_dir().join("libffi.a"), "!<arch>\n").expect("OUT_DIR is writable");
    println!("cargo::rustc-link-search=native={}", out_dir().display());
}
