//! Bytes on their way to a descriptor that may not take them yet.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Write};

/// Kept between bursts; a larger buffer is given back.
const USUAL_BYTES: usize = 128 * 1024;

/// Writes as much of `queue` as `sink` takes without blocking.
pub fn drain(queue: &mut VecDeque<u8>, mut sink: impl Write) -> io::Result<()> {
    while !queue.is_empty() {
        let part = queue.as_slices().0;
        match sink.write(part) {
            Ok(written) => {
                let is_full = written < part.len();
                queue.drain(..written);
                if is_full {
                    return Ok(());
                }
            }
            Err(error) if is_passing(&error) => return Ok(()),
            Err(error) => return Err(error),
        }
    }
    // Starting at the front again keeps the next burst in one piece, and in the cache.
    queue.clear();
    queue.shrink_to(USUAL_BYTES);
    Ok(())
}

pub fn is_passing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}
