// Rust's own start-up would ignore SIGPIPE and reopen closed descriptors, and the shell would
// inherit both.
#![no_main]

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;

#[unsafe(no_mangle)]
extern "C" fn main(count: c_int, arguments: *const *const c_char) -> c_int {
    // SAFETY: the C runtime passes `count` valid, NUL-terminated strings.
    let argument = |index| unsafe { CStr::from_ptr(*arguments.add(index as usize)) };
    let arguments =
        (0..count).map(|index| OsStr::from_bytes(argument(index).to_bytes()).to_owned());
    std::process::exit(whysh::cli::main(arguments.collect()))
}
