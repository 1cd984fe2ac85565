//! The process that outlives the shell that started `llama-server`, and stops it when idle.

use std::{
    fs::{self, File},
    io,
    path::Path,
    process::{Child, Command},
    thread,
    time::{Duration, Instant},
};

use super::{IN_USE, SOCKET, open_lock};

const TICK: Duration = Duration::from_millis(250);

/// Runs the server until it exits or goes unused for `idle`. Standard input is the `running` lock.
pub fn supervise(
    dir: &Path,
    program: &Path,
    model: &Path,
    window: u64,
    idle: Duration,
) -> io::Result<()> {
    detach();
    let socket = dir.join(SOCKET);
    // A server that was killed leaves its socket behind.
    let _ = fs::remove_file(&socket);
    let in_use = open_lock(&dir.join(IN_USE))?;
    let mut command = Command::new(program);
    command.arg("--model").arg(model).arg("--host").arg(&socket);
    command.args(["--ctx-size", &window.to_string(), "--parallel", "1", "--jinja"]);
    // The default is 8 GB of old prompts. As a variable, older versions ignore it.
    command.env("LLAMA_ARG_CACHE_RAM", "1024").env_remove("LLAMA_API_KEY");
    #[cfg(target_os = "linux")]
    end_with_parent(&mut command);
    let mut server = command.spawn()?;
    let outcome = wait_until_idle(&mut server, &in_use, idle);
    server.kill()?;
    server.wait()?;
    let _ = fs::remove_file(&socket);
    outcome
}

/// On finding the server idle, returns with `in_use` locked so that no request can begin.
fn wait_until_idle(server: &mut Child, in_use: &File, idle: Duration) -> io::Result<()> {
    let mut last_busy = Instant::now();
    while server.try_wait()?.is_none() {
        thread::sleep(TICK);
        if in_use.try_lock().is_err() {
            last_busy = Instant::now();
            continue;
        }
        // A request may come and go between two ticks; it leaves its time on the file.
        let since_request = in_use.metadata()?.modified()?.elapsed().unwrap_or(idle);
        if since_request.min(last_busy.elapsed()) >= idle {
            break;
        }
        in_use.unlock()?;
    }
    Ok(())
}

/// Lets go of the terminal and of whatever else the starting shell had open.
fn detach() {
    // This fails only for a process that was started by hand.
    let _ = nix::unistd::setsid();
    let entries = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<i32> =
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|&descriptor| descriptor > 2) {
        // One of them was the listing's own, and is closed already.
        let _ = nix::unistd::close(descriptor);
    }
}

/// Without its supervisor, the server would hold its gigabytes for ever.
#[cfg(target_os = "linux")]
fn end_with_parent(command: &mut Command) {
    use std::os::unix::process::CommandExt;

    use nix::sys::{prctl, signal::Signal};

    // SAFETY: the closure makes one system call and allocates nothing.
    unsafe { command.pre_exec(|| Ok(prctl::set_pdeathsig(Signal::SIGKILL)?)) };
}
