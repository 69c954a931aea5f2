//! meshopt, with the C++ allocator that it lacks in a browser. It is a crate because the importer and the renderer
//! both need that, and a program can have only one.

pub use meshopt::*;

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
#[allow(unsafe_code, reason = "they are exported by name")]
mod operators {
    use std::alloc::{self, Layout};

    /// What `new` aligns to. So many bytes before each block hold its size, which `delete` is not told.
    const HEAD: usize = 16;

    fn layout(size: usize) -> Layout {
        Layout::from_size_align(size.saturating_add(HEAD), HEAD)
            .expect("a block that fits in memory")
    }

    #[unsafe(export_name = "_Znwm")]
    extern "C" fn new(size: usize) -> *mut u8 {
        // SAFETY: the layout is not empty, and starts with a head that is aligned for a size.
        unsafe {
            let head = alloc::alloc(layout(size));
            if head.is_null() {
                alloc::handle_alloc_error(layout(size));
            }
            head.cast::<usize>().write(size);
            head.add(HEAD)
        }
    }

    #[unsafe(export_name = "_ZdlPv")]
    unsafe extern "C" fn delete(block: *mut u8) {
        if !block.is_null() {
            // SAFETY: C++ deletes only what `new` gave it, and once.
            unsafe {
                let head = block.sub(HEAD);
                alloc::dealloc(head, layout(head.cast::<usize>().read()));
            }
        }
    }
}
