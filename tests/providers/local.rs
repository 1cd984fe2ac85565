//! The local model, against a stand-in for `llama-server`, and its download.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use tempfile::TempDir;
use whysh::provider::{
    Client, Error,
    local::{download, model_file},
};

use crate::{
    mock::{Answer, Mock},
    support::*,
};

const MODEL: &str = "GGUF0123";

fn client_of(dir: &TempDir, content: &str) -> Client {
    let model = dir.path().join("model.gguf");
    fs::write(&model, content).unwrap();
    let program =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/providers/fakes/llama_server.py");
    local_client(&model, Some(&program), dir.path())
}

#[tokio::test]
async fn shells_share_one_private_server_that_stops_when_idle() {
    let dir = tempfile::tempdir().unwrap();
    let [one, two, three] = [(); 3].map(|()| client_of(&dir, MODEL));
    let replies = tokio::join!(ask(&one), ask(&two), ask(&three));
    let server = replies.0.unwrap().text;
    assert_eq!(
        [replies.1.unwrap().text, replies.2.unwrap().text],
        [server.clone(), server.clone()]
    );
    assert_eq!(dir.path().join("run").metadata().unwrap().permissions().mode() & 0o777, 0o700);

    wait_for_local_stop(dir.path());
    assert_ne!(ask(&one).await.unwrap().text, server);
    wait_for_local_stop(dir.path());
}

#[tokio::test]
async fn says_why_the_server_cannot_start() {
    let dir = tempfile::tempdir().unwrap();
    assert_has(ask(&client_of(&dir, "<html>")).await.unwrap_err(), "not a GGUF model");
    assert_has(
        ask(&client_of(&dir, "GGUF damaged")).await.unwrap_err(),
        "error loading model: damaged",
    );
    fs::set_permissions(dir.path().join("run"), fs::Permissions::from_mode(0o777)).unwrap();
    assert_has(ask(&client_of(&dir, MODEL)).await.unwrap_err(), "not private");
}

#[tokio::test]
async fn suggests_the_package_managers_command() {
    let dir = tempfile::tempdir().unwrap();
    script(&dir.path().join("brew"), "exit 1");
    let path = dir.path().to_str().unwrap();
    let settings =
        resolve(&flags("--provider local"), "", &[("PATH", path), ("XDG_RUNTIME_DIR", path)])
            .unwrap();
    assert_eq!(
        ask(&client_with(settings)).await.unwrap_err().suggested_command(),
        Some("brew install llama.cpp")
    );
}

/// The hub's answer to a `HEAD`.
pub fn checksum_of(content: &str) -> Answer {
    let digest = ring::digest::digest(&ring::digest::SHA256, content.as_bytes());
    let hex: String = digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    Answer::raw(302, "")
        .header("x-linked-etag", &format!("\"{hex}\""))
        .header("location", "/storage")
}

/// Downloads into `dir`, and gives the model's content.
async fn fetch(dir: &TempDir, hub: &Mock) -> Result<String, Error> {
    let mut settings = resolve(&flags("--provider local"), "", &[]).unwrap();
    settings.host.cache_dir = dir.path().into();
    download::fetch(&settings, &hub.origin, &mut |held, total| assert!(held <= total)).await?;
    Ok(fs::read_to_string(model_file(&settings)).unwrap())
}

#[tokio::test]
async fn a_download_resumes_or_restarts_as_the_server_allows() {
    for rest in [Answer::raw(206, &MODEL[5..]), Answer::raw(200, MODEL)] {
        let dir = tempfile::tempdir().unwrap();
        let cut = Answer::raw(200, &MODEL[..5]).header("content-length", "8");
        let hub =
            Mock::new([checksum_of(MODEL), cut, checksum_of(MODEL), checksum_of(MODEL), rest]);
        assert_has(fetch(&dir, &hub).await.unwrap_err(), "resume");
        assert_eq!(fetch(&dir, &hub).await.unwrap(), MODEL);
        let last = hub.last();
        assert_eq!((&*last.target, &*last.headers["range"]), ("GET /storage", "bytes=5-"));
    }
}

#[tokio::test]
async fn a_download_that_cannot_be_verified_is_not_kept() {
    let dir = tempfile::tempdir().unwrap();
    let hub =
        Mock::new([checksum_of(MODEL), Answer::raw(200, "GGUF altered"), Answer::raw(200, "")]);
    assert_has(fetch(&dir, &hub).await.unwrap_err(), "does not match");
    assert_has(fetch(&dir, &hub).await.unwrap_err(), "no checksum");
    assert_eq!(fs::read_dir(dir.path().join("models")).unwrap().count(), 0);
}
