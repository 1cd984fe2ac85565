//! The binary is large and the wrapper uses little of it, most of that only while it starts.

use std::time::Duration;

/// Long after the first prompt, so that it costs the start nothing.
pub const RELEASE_AFTER: Duration = Duration::from_millis(250);

/// Unmaps the binary's read-only pages. Those that the relay needs come back from the page cache.
#[cfg(target_os = "linux")]
pub fn release() {
    unsafe extern "C" {
        static __executable_start: u8;
        static etext: u8;
    }
    let (start, end) = (&raw const __executable_start, &raw const etext);
    // Rounded down, so that no page shared with writable data is in the range.
    let length = (end.addr() - start.addr()) & !0xffff;
    // SAFETY: the linker's two symbols bound headers, constants and code, which are never written,
    // so the file gives the same bytes again.
    unsafe { nix::libc::madvise(start.cast_mut().cast(), length, nix::libc::MADV_DONTNEED) };
}

#[cfg(not(target_os = "linux"))]
pub fn release() {}
