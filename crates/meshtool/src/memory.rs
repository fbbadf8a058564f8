//! The allocator, and when it gets huge pages.

/// It reuses freed pages, and asks for huge ones. With the system's, page faults were a quarter of a large job.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// An input below this many bytes takes less time than clearing the huge pages for it would.
pub const TINY_INPUT: u64 = 16 << 10;

/// The kernel hands out no huge pages until this is dropped.
pub struct SmallPages {
    /// Not so where the user has turned them off.
    had_huge_pages: bool,
}

impl SmallPages {
    pub fn begin() -> Self {
        Self { had_huge_pages: allow_huge_pages(false) }
    }
}

impl Drop for SmallPages {
    fn drop(&mut self) {
        if self.had_huge_pages {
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
