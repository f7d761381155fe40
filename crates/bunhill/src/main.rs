//! The `bunhill` program.

// The system's allocator returns large blocks at once, and faulting them in again costs more than the arithmetic.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    bunhill::main()
}
