//! Mentions and `whysh diagnose` against a real kube-apiserver and etcd on loopback.
//!
//! Needs `etcd`, `kube-apiserver`, `kubectl` and `openssl` on PATH. Logs and metrics come through
//! the API server from a stand-in for the kubelet and the metrics server.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use serde_json::{Value, json};
use tempfile::TempDir;
use whysh::health::Kubectl;

fn program(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    let found = std::env::split_paths(&path).map(|it| it.join(name)).find(|it| it.is_file());
    found.unwrap_or_else(|| panic!("{name} is not on PATH; tests/run installs it"))
}

fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

/// A scratch home, which is also the whole PATH.
struct Home(TempDir);

impl Home {
    fn new(programs: &[&str]) -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        programs.iter().for_each(|name| symlink(program(name), home.file(name)).unwrap());
        home
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn environment(&self) -> HashMap<String, String> {
        let home = self.0.path().display().to_string();
        let config = format!("{home}/kubeconfig");
        [("HOME".into(), home.clone()), ("PATH".into(), home), ("KUBECONFIG".into(), config)].into()
    }

    fn command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments.split_whitespace()).current_dir(&self.0);
        command.env_clear().envs(self.environment());
        command
    }

    fn kubectl(&self) -> Kubectl {
        Kubectl::new(&self.environment(), self.0.path())
    }

    /// The token is the user's name.
    fn log_in(&self, port: u16, user: &str) {
        let server = format!("https://127.0.0.1:{port}");
        let config = json!({
            "clusters": [{"name": "c", "cluster": {"server": server, "certificate-authority": "cert"}}],
            "users": [{"name": "u", "user": {"token": user}}],
            "contexts": [{"name": "test", "context": {"cluster": "c", "user": "u", "namespace": "shop"}}],
            "current-context": "test",
        });
        fs::write(self.file("kubeconfig"), config.to_string()).unwrap();
    }

    fn diagnose(&self, arguments: &str) -> Output {
        self.command(env!("CARGO_BIN_EXE_whysh"), &format!("diagnose {arguments}"))
            .output()
            .unwrap()
    }

    /// The exit code, the report, and its findings other than those about this machine's own state.
    fn report(&self) -> (i32, Value, Vec<String>) {
        let output = self.diagnose("--output json");
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let findings = (report["findings"].as_array().unwrap().iter())
            .filter(|it| ["unit", "node", "pod", "cluster"].iter().any(|name| it["check"] == *name))
            .map(|it| ["severity", "subject", "message"].map(|key| it[key].as_str().unwrap()))
            .map(|fields| fields.join(" | "))
            .collect();
        (output.status.code().unwrap(), report, findings)
    }
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct Cluster {
    servers: Vec<Server>,
    home: Home,
    port: u16,
}

impl Cluster {
    fn start() -> Self {
        let home = Home::new(&["kubectl"]);
        let certify = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test \
                       -addext subjectAltName=IP:127.0.0.1";
        let made = home.command(program("openssl"), certify).output().unwrap();
        assert!(made.status.success(), "{made:?}");
        let users = "admin,admin,1,system:masters\ndeveloper,developer,2\n";
        fs::write(home.file("users"), users).unwrap();

        let node_port = serve_node(&home);
        let [port, store, peer] = [listen(), listen(), listen()].map(|(_, port)| port);
        let etcd = format!(
            "--listen-client-urls=http://127.0.0.1:{store} --listen-peer-urls=http://127.0.0.1:{peer}
             --advertise-client-urls=http://127.0.0.1:{store} --initial-cluster=default=http://127.0.0.1:{peer}
             --initial-advertise-peer-urls=http://127.0.0.1:{peer}"
        );
        let api = format!(
            "--etcd-servers=http://127.0.0.1:{store} --secure-port={port} --bind-address=127.0.0.1
             --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --tls-cert-file=cert
             --tls-private-key-file=key --token-auth-file=users --authorization-mode=RBAC
             --service-account-issuer=test --service-account-key-file=key
             --service-account-signing-key-file=key --service-cluster-ip-range=10.0.0.0/24
             --disable-admission-plugins=ServiceAccount"
        );
        let servers = [("kube-apiserver", api), ("etcd", etcd)].map(|(name, arguments)| {
            let log = File::create(home.file(&format!("{name}.log"))).unwrap();
            Server(home.command(program(name), &arguments).stderr(log).spawn().unwrap())
        });
        home.log_in(port, "admin");
        let mut cluster = Self { servers: servers.into(), home, port };
        for name in ["extras.yaml", "shop.yaml"] {
            let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/kubernetes");
            let objects = fs::read_to_string(fixtures.join(name)).unwrap();
            let objects = objects.replace("NODE_PORT", &node_port.to_string());
            fs::write(cluster.home.file(name), objects).unwrap();
        }
        for step in [
            "get --raw /readyz",
            "apply --validate=false -f extras.yaml -f shop.yaml",
            "apply --server-side --force-conflicts --subresource=status -f shop.yaml",
            "top pod web-7d-b",
        ] {
            cluster.until_it_succeeds(step);
        }
        cluster
    }

    /// The API server announces neither its readiness nor that of the metrics API.
    fn until_it_succeeds(&mut self, arguments: &str) {
        let deadline = Instant::now() + Duration::from_secs(90);
        loop {
            let output = self.home.command(program("kubectl"), arguments).output().unwrap();
            if output.status.success() {
                return;
            }
            let alive = self.servers.iter_mut().all(|it| it.0.try_wait().unwrap().is_none());
            if !alive || Instant::now() > deadline {
                let logs = ["etcd.log", "kube-apiserver.log"].map(|it| self.home.file(it));
                let logs = logs.map(|it| fs::read_to_string(it).unwrap()).concat();
                panic!("{logs}\nkubectl {arguments}: {output:?}");
            }
            std::thread::sleep(Duration::from_millis(200));
        }
    }
}

/// Answers for the kubelet and the metrics server until the tests end.
fn serve_node(home: &Home) -> u16 {
    #[allow(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let chain = vec![CertificateDer::from_pem_file(home.file("cert")).unwrap()];
    let key = PrivateKeyDer::from_pem_file(home.file("key")).unwrap();
    let config = rustls::ServerConfig::builder_with_provider(provider);
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = Arc::new(config.with_single_cert(chain, key).unwrap());
    let (listener, port) = listen();
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let session = rustls::ServerConnection::new(config.clone()).unwrap();
            let mut stream = BufReader::new(rustls::StreamOwned::new(session, socket));
            std::thread::spawn(move || {
                let head = (&mut stream).lines().map_while(Result::ok);
                let head: Vec<_> = head.take_while(|line| !line.is_empty()).collect();
                let (status, body) = node_answer(head.first()?.split(' ').nth(1)?);
                let answer = format!(
                    "HTTP/1.1 {status} -\r\nContent-Type: application/json\r\n\
                     Connection: close\r\nContent-Length: {}\r\n\r\n{body}",
                    body.len()
                );
                stream.get_mut().write_all(answer.as_bytes()).ok()
            });
        }
    });
    port
}

fn node_answer(target: &str) -> (u16, String) {
    let version = "metrics.k8s.io/v1beta1";
    let body = match target.split('?').next().unwrap() {
        "/containerLogs/shop/web-7d-b/app" if target.contains("previous=true") => {
            return (200, "loading the catalogue\nfatal: out of memory\n".into());
        }
        "/apis/metrics.k8s.io/v1beta1" => json!({
            "kind": "APIResourceList", "apiVersion": "v1", "groupVersion": version,
            "resources": [{"name": "pods", "kind": "PodMetrics", "namespaced": true, "verbs": ["get"]}],
        }),
        "/apis/metrics.k8s.io/v1beta1/namespaces/shop/pods/web-7d-b" => json!({
            "kind": "PodMetrics", "apiVersion": version,
            "metadata": {"name": "web-7d-b", "namespace": "shop"},
            "containers": [{"name": "app", "usage": {"cpu": "250m", "memory": "511Mi"}}],
        }),
        _ => return (404, String::new()),
    };
    (200, body.to_string())
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

const CRASH: &str =
    "Container app waits: CrashLoopBackOff; restart count 7, last exit code 137 (OOMKilled)";

/// One test, since a cluster takes seconds to start.
#[tokio::test]
async fn a_broken_shop() {
    let Cluster { home, port, .. } = &Cluster::start();
    let port = *port;
    describes_the_broken_pod(&home.kubectl()).await;
    describes_other_kinds(&home.kubectl()).await;
    completes_names(&home.kubectl()).await;
    diagnoses_the_cluster(home);
    let question = "ask --dry-run --provider ollama --model m why is @pod/web-7d-b down?";
    let request = home.command(env!("CARGO_BIN_EXE_whysh"), question).output().unwrap().stdout;
    let parts = ["<attachment pod/web-7d-b", "CrashLoopBackOff", "Kubernetes context: test"];
    assert_holds(&String::from_utf8_lossy(&request), &parts);

    home.log_in(port, "developer");
    sees_what_a_developer_may(home).await;

    home.log_in(port, "expired");
    let (code, report, findings) = home.report();
    assert_eq!((code, &report["complete"], findings.len()), (1, &json!(false), 1));
    assert_holds(&findings[0], &["critical | test | kubectl failed", "must be logged in"]);
}

async fn describes_the_broken_pod(kubectl: &Kubectl) {
    let pod = kubectl.describe("pod/web-7d-b").await.unwrap();
    assert_holds(
        &pod,
        &[
            "# pod/web-7d-b in context test\n",
            "        reason: CrashLoopBackOff\n",
            "replicaset.apps/web-7d: 0 of 1 ready\ndeployment.apps/web: 1 of 2 ready\n",
            "2026-01-01T10:00:00Z Warning BackOff (12 times): Back-off restarting",
            "511Mi",
            "## Logs: app, previous run\nloading the catalogue\nfatal: out of memory\n",
        ],
    );
    assert!(!pod.contains("last-applied") && !pod.contains("Not available"), "{pod}");
}

async fn describes_other_kinds(kubectl: &Kubectl) {
    let describe = async |mention| kubectl.describe(mention).await.unwrap();
    let pods = format!("app=web,tier notin (batch,test)\nweb-7d-b: {CRASH}\nweb-7d-a: Running\n");
    assert_holds(&describe("deploy/web").await, &[&pods, "BackOff (12 times)", "out of memory"]);
    assert_holds(&describe("svc/web").await, &["## Pods with app=wbe\nNone."]);
    assert_holds(&describe("default/pod/huge").await, &["Insufficient cpu"]);
    assert_holds(&describe("node/lost").await, &["NodeStatusUnknown", "Metrics\nNot available"]);

    let secret = describe("secret/db").await;
    assert_holds(&secret, &["phrase: <removed>", "unset: ''", "release-name: shop"]);
    assert!(!secret.contains("plum") && !secret.contains("cGx1bS10cmVl"), "{secret}");

    let missing = kubectl.describe("pod/huge").await.unwrap_err();
    assert_holds(&missing.to_string(), &["pods \"huge\" not found"]);
}

async fn completes_names(kubectl: &Kubectl) {
    assert_eq!(kubectl.names("pod").await.unwrap(), ["web-7d-a", "web-7d-b"]);
    assert_eq!(kubectl.names("default/po").await.unwrap(), ["huge"]);
    for kind in whysh::health::KINDS {
        kubectl.names(kind).await.unwrap();
    }
    assert!(kubectl.names("--all-namespaces").await.is_err());
}

fn diagnoses_the_cluster(home: &Home) {
    let (code, report, findings) = home.report();
    let expected = [
        "critical | node/lost | Not ready: NodeStatusUnknown: Stopped [2Jposting",
        &format!("critical | shop/pod/web-7d-b | {CRASH}"),
        "warning | default/pod/huge | Not scheduled: Unschedulable: Insufficient cpu",
    ];
    assert_eq!((code, findings), (0, expected.map(String::from).into()));
    assert!(report["healthScore"].as_u64().unwrap() <= 53, "{report}");
    let text = String::from_utf8(home.diagnose("").stdout).unwrap();
    assert_holds(&text, &["context test\n", &format!("Critical  shop/pod/web-7d-b: {CRASH}\n")]);
}

async fn sees_what_a_developer_may(home: &Home) {
    let (code, report, findings) = home.report();
    assert_eq!((code, findings), (0, vec![format!("critical | shop/pod/web-7d-b | {CRASH}")]));
    assert_holds(&report["skipped"].to_string(), &["other namespaces", "Nodes"]);
    let pod = home.kubectl().describe("pod/web-7d-b").await.unwrap();
    assert_holds(&pod, &["OOMKilled", "## Events\nNot available", "Forbidden"]);
}

#[tokio::test]
async fn no_kubectl_or_no_context_is_not_an_error() {
    for (programs, reason) in [(&[][..], "kubectl is not on PATH"), (&["kubectl"], "no current")] {
        let home = Home::new(programs);
        let (code, report, findings) = home.report();
        assert_eq!((code, findings), (0, vec![]));
        assert_holds(&report["skipped"].to_string(), &[reason]);
        assert_holds(&home.kubectl().context().await.unwrap_err().to_string(), &[reason]);
    }
}

#[test]
fn reports_failed_units() {
    let home = Home::new(&[]);
    let rows = "nginx.service loaded failed failed A web server\n● srv.mount loaded failed failed";
    fs::write(home.file("list-units"), format!("echo '{rows}'")).unwrap();
    // As `systemctl list-units`, the shell runs that script.
    symlink("/bin/sh", home.file("systemctl")).unwrap();
    let (code, _, findings) = home.report();
    let expected = ["nginx.service", "srv.mount"];
    let expected = expected.map(|unit| format!("warning | {unit} | The unit has failed"));
    assert_eq!((code, findings), (0, expected.into()));
}
