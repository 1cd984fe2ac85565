//! An sshd on loopback, with its own keys and, in a private namespace, its own accounts.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Stdio};

use super::{Home, WHYSH};

/// The accounts `bare` and `wrapped` share the scratch home; whysh is the second one's shell.
pub struct Sshd<'a> {
    home: &'a Home,
    server: Child,
}

impl<'a> Sshd<'a> {
    pub fn start(home: &'a Home) -> Self {
        assert!(nix::unistd::geteuid().is_root(), "sshd needs root; tests/run uses sudo for this");
        let folder = home.path("").to_string_lossy().trim_end_matches('/').to_owned();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let account = |name, shell: &str| format!("{name}:*:0:0::{folder}:{shell}\n");
        let accounts = [account("bare", &home.shell.path()), account("wrapped", WHYSH)].concat();
        home.write("sshd/passwd", &(accounts + "sshd:*:999:65534::/run/sshd:/bin/false\n"));
        home.write("sshd/su", "auth sufficient pam_rootok.so\naccount required pam_permit.so\nsession required pam_permit.so\n");
        home.write(
            "sshd/server",
            &format!(
                "ListenAddress 127.0.0.1:{port}\nHostKey {folder}/sshd/key\nAuthorizedKeysFile {folder}/sshd/key.pub\nStrictModes no\n\
                 PidFile none\nPrintMotd no\nPrintLastLog no\nSetEnv LANG=C.UTF-8 TMPDIR={folder}/tmp\nSubsystem sftp /usr/lib/openssh/sftp-server\n"
            ),
        );
        home.write(
            "sshd/client",
            &format!(
                "Host test\nHostName 127.0.0.1\nPort {port}\nIdentityFile {folder}/sshd/key\nStrictHostKeyChecking no\n\
                 UserKnownHostsFile /dev/null\nLogLevel ERROR\nBatchMode yes\nKexAlgorithms curve25519-sha256\n"
            ),
        );
        let script = "set -e; ssh-keygen -qt ed25519 -N '' -f sshd/key; mount --bind sshd/passwd /etc/passwd; mount --bind sshd/su /etc/pam.d/su
            mount -t tmpfs -o mode=755 none /run; mount -t tmpfs none /var/log; mkdir /run/sshd; exec /usr/sbin/sshd -Def ~/sshd/server";
        let mut server = home
            .command("unshare", &["-m", "sh", "-c", script])
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut log = BufReader::new(server.stderr.take().unwrap()).lines().map_while(Result::ok);
        let first = log.next().unwrap_or_default();
        assert!(first.contains("listening"), "{first}");
        std::thread::spawn(move || log.count());
        Self { home, server }
    }

    /// The settings file in which the host `test` is this server.
    pub fn client_settings(&self) -> String {
        self.home.path("sshd/client").to_string_lossy().into_owned()
    }
}

impl Drop for Sshd<'_> {
    fn drop(&mut self) {
        let _ = self.server.kill().and(self.server.wait());
    }
}
