//! The user's own terminal.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use nix::libc;
use nix::sys::termios::{SetArg, Termios, cfmakeraw, tcgetattr, tcsetattr};
use portable_pty::PtySize;

nix::ioctl_read_bad!(get_window_size, libc::TIOCGWINSZ, libc::winsize);

pub struct Terminal {
    pub path: PathBuf,
    pub file: File,
    pub modes: Termios,
}

impl Terminal {
    pub fn open() -> io::Result<Self> {
        let path = nix::unistd::ttyname(io::stdin()).unwrap_or_else(|_| "/dev/tty".into());
        // A description of our own can be non-blocking without affecting other processes. After
        // `su`, the device belongs to someone else and only /dev/tty opens.
        let open = |path: &Path| {
            let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
            OpenOptions::new().read(true).write(true).custom_flags(flags).open(path)
        };
        let file = (open(&path).or_else(|_| open(Path::new("/dev/tty"))))
            .or_else(|_| io::stdin().as_fd().try_clone_to_owned().map(File::from))?;
        Ok(Self { path, modes: tcgetattr(&file)?, file })
    }

    pub fn size(&self) -> PtySize {
        let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
        // SAFETY: the descriptor is open, and the ioctl writes one `winsize` to a valid one.
        let _ = unsafe { get_window_size(self.file.as_raw_fd(), &mut size) };
        let libc::winsize { ws_row, ws_col, ws_xpixel, ws_ypixel } = size;
        PtySize { rows: ws_row, cols: ws_col, pixel_width: ws_xpixel, pixel_height: ws_ypixel }
    }

    pub fn make_raw(&self) {
        let mut raw = self.modes.clone();
        cfmakeraw(&mut raw);
        // A serial line keeps its parity and character size.
        raw.control_flags = self.modes.control_flags;
        let _ = tcsetattr(&self.file, SetArg::TCSANOW, &raw);
    }

    pub fn restore(&self) {
        let _ = tcsetattr(&self.file, SetArg::TCSANOW, &self.modes);
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.restore();
    }
}
