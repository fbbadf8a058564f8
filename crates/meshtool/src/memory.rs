//! The allocator, and when it gets huge pages.

use std::sync::atomic::{AtomicBool, Ordering};

/// It reuses freed pages, and asks for huge ones. With the system's, page faults were a quarter of a large job.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// An input below this many bytes takes less time than clearing the huge pages for it would.
pub const TINY_INPUT: u64 = 16 << 10;

/// Not so where the user has turned them off.
static HAD_HUGE_PAGES: AtomicBool = AtomicBool::new(false);

/// Rust allocates before `main`, and clearing a huge page for that was a quarter of the start-up.
// SAFETY: the loader calls the functions in this section once, and this one only makes two system calls.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "nothing else runs before Rust's runtime")]
#[unsafe(link_section = ".init_array")]
#[used]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn begin_with_small_pages() {
        HAD_HUGE_PAGES.store(allow_huge_pages(false), Ordering::Relaxed);
    }
    begin_with_small_pages
};

/// The process starts without huge pages, and gets them when this is dropped.
pub struct SmallPages;

impl Drop for SmallPages {
    fn drop(&mut self) {
        if HAD_HUGE_PAGES.load(Ordering::Relaxed) {
            allow_huge_pages(true);
        }
    }
}

/// Returns whether that was a change.
#[cfg(target_os = "linux")]
fn allow_huge_pages(allow: bool) -> bool {
    use rustix::thread::{disable_transparent_huge_pages, transparent_huge_pages_are_disabled};
    transparent_huge_pages_are_disabled() == Ok(allow) && disable_transparent_huge_pages(!allow).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn allow_huge_pages(_: bool) -> bool {
    false
}
