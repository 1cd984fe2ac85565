//! The way in for `whysh mcp`: a socket in the session's folder, on which the assistant listens once
//! the wrapper has been asked to start it.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

use super::{ANSWER_TIME, PREFIX, Session, SessionInfo, is_same_user, write_private};

const SOCKET: &str = "outside";
/// A file that the wrapper looks for whenever its control socket is called.
const KNOCK: &str = "knock";
/// A file that holds the home directory which the session's settings and audit log belong to.
const HOME: &str = "home";
const RETRY_TIME: Duration = Duration::from_millis(10);

pub struct Door {
    folder: PathBuf,
    pub info: SessionInfo,
}

pub(super) fn mark_home(folder: &Path) -> io::Result<()> {
    fs::write(folder.join(HOME), std::env::home_dir().unwrap_or_default().as_os_str().as_bytes())
}

/// Desktop apps start their servers without the TMPDIR that the user's shells have. Linux lists
/// every socket, and on macOS the system knows the folder.
fn folders_elsewhere() -> Vec<PathBuf> {
    let sockets = fs::read("/proc/net/unix").unwrap_or_default();
    let sockets = String::from_utf8_lossy(&sockets);
    let listed = sockets
        .lines()
        .filter_map(|line| Some(PathBuf::from(line.rsplit(' ').next()?.strip_suffix("/control")?)));
    let usual =
        std::env::temp_dir().read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let is_own = |folder: &PathBuf| {
        folder.file_name().is_some_and(|name| name.as_bytes().starts_with(PREFIX.as_bytes()))
            && folder
                .symlink_metadata()
                .is_ok_and(|found| found.is_dir() && found.uid() == nix::unistd::geteuid().as_raw())
    };
    listed.chain(usual).filter(is_own).collect()
}

impl Door {
    /// The wrapped shells of this user and home, the one last typed in or started first.
    pub fn all() -> Vec<Self> {
        let home = std::env::home_dir().unwrap_or_default();
        let shares_home = |folder: &PathBuf| {
            fs::read(folder.join(HOME))
                .is_ok_and(|theirs| Path::new(std::ffi::OsStr::from_bytes(&theirs)) == home)
        };
        let found = Session::folders().chain(folders_elsewhere()).filter(shares_home);
        let folders: BTreeSet<_> = found.filter_map(|folder| folder.canonicalize().ok()).collect();
        let mut doors: Vec<_> = folders
            .into_iter()
            .filter_map(|folder| Some(Self { info: Session::ask(&folder)?, folder }))
            .collect();
        doors.sort_by_key(|door| Reverse(door.info.active));
        doors
    }

    pub fn id(&self) -> String {
        let name = self.folder.file_name().unwrap_or_default().to_string_lossy();
        name.chars().skip(PREFIX.len()).take(8).collect()
    }

    /// Connects to the shell's assistant, which is started if need be.
    pub fn open(&self) -> io::Result<UnixStream> {
        let connect = || UnixStream::connect(self.folder.join(SOCKET));
        let mut stream = connect();
        if stream.is_err() {
            write_private(&self.folder.join(KNOCK), "")?;
            Session::ask(&self.folder);
        }
        let deadline = Instant::now() + 2 * ANSWER_TIME;
        while stream.is_err() && Instant::now() < deadline {
            std::thread::sleep(RETRY_TIME);
            stream = connect();
        }
        Some(stream?).filter(is_same_user).ok_or(io::ErrorKind::PermissionDenied.into())
    }

    /// For the wrapper: whether someone has asked for the assistant since this was last called.
    pub fn take_knock(session: &Session) -> bool {
        fs::remove_file(session.path().join(KNOCK)).is_ok()
    }

    /// For the assistant. Only the owner can enter the folder.
    pub fn listen(folder: &Path) -> io::Result<UnixListener> {
        let _ = fs::remove_file(folder.join(SOCKET));
        let listener = UnixListener::bind(folder.join(SOCKET))?;
        listener.set_nonblocking(true).map(|()| listener)
    }
}
