//! Times Tierra on the workloads that draw nothing, with no need to build the renderer.

#[global_allocator]
static ALLOCATOR: tierra_workloads::CountingAllocator = tierra_workloads::CountingAllocator;

fn main() -> std::process::ExitCode {
    tierra_workloads::engine::main()
}
