//! Remote bases: `file://` repositories and a server on 127.0.0.1.

use crate::git::commit_all;
use crate::kustomize::assert_agrees;
use crate::support::{SERVICE, Scratch, run};
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};

pub fn repository() -> (Scratch, String) {
    let remote = Scratch::new();
    remote.write("base/kustomization.yaml", "resources: [web.yaml]").write("base/web.yaml", SERVICE);
    remote.write("deploy/prod/kustomization.yaml", "{resources: [../../base], namePrefix: first-}");
    remote.write("escape/kustomization.yaml", "resources: [../..]");
    commit_all(&remote);
    remote.run("git tag v1").succeeds();
    let first = remote.run("git rev-parse HEAD").succeeds().trim().to_owned();
    commit_all(remote.write("deploy/prod/kustomization.yaml", "{resources: [../../base], namePrefix: second-}"));
    (remote, first)
}

#[test]
fn repositories_agree_with_kustomize() {
    let ((remote, first), scratch) = (repository(), Scratch::new());
    let url = format!("file://{}//deploy/prod", remote.path.display());
    for (query, prefix) in [
        ("", "second"),
        ("?ref=main", "second"),
        ("?version=v1&timeout=90", "first"),
        (&format!("?ref={first}"), "first"),
    ] {
        scratch.write("kustomization.yaml", format!("resources: ['{url}{query}']\nbuildMetadata: [originAnnotations]"));
        assert!(assert_agrees(&scratch, "render build").contains(&format!("{prefix}-web")));
        assert_agrees(&scratch, &format!("render build '{url}{query}'"));
    }
    scratch.run(&format!("render build '{url}?ref=absent'")).refuses("error[remote]");
    scratch.run(&format!("render build 'file://{}//escape'", remote.path.display())).refuses("outside its repository");
}

#[test]
fn only_a_commit_is_cached() {
    let ((remote, first), scratch) = (repository(), Scratch::new());
    let [pinned, tagged] =
        [&*first, "v1"].map(|name| format!("render --base 'file://{}//base?ref={name}'", remote.path.display()));
    assert_eq!([&pinned, &tagged].map(|line| scratch.run(line).succeeds()), [SERVICE; 2]);
    drop(remote);
    assert_eq!(scratch.run(&pinned).succeeds(), SERVICE);
    scratch.run(&tagged).refuses("cannot fetch");
}

pub type Requests = Arc<Mutex<Vec<String>>>;

/// A server for the rest of the test run, and the head of each request that it has had.
pub fn serve(answer: impl Fn(&str) -> (&'static str, Vec<u8>) + Send + 'static) -> (SocketAddr, Requests) {
    let (listener, requests) = (TcpListener::bind("127.0.0.1:0").unwrap(), Requests::default());
    let (address, heads) = (listener.local_addr().unwrap(), requests.clone());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let (status, body) = answer(head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default());
            heads.lock().unwrap().push(head.join("\n"));
            _ = write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
            _ = stream.write_all(&body);
        }
    });
    (address, requests)
}

#[test]
fn a_download_takes_spaces_and_encoded_passwords_and_only_a_success() {
    let (address, requests) =
        serve(|path| if path == "/my%20web.yaml" { ("200 OK", SERVICE.into()) } else { ("304 Not Modified", vec![]) });
    let scratch = Scratch::new();
    scratch.write("kustomization.yaml", format!("resources: ['http://me:p%40ss@{address}/my web.yaml']"));
    // A proxy for another scheme is not used.
    let mut command = scratch.command("render build");
    assert_eq!(
        run(command.env("HTTPS_PROXY", "http://127.0.0.1:1").env_remove("NO_PROXY").env_remove("no_proxy"), b"")
            .succeeds(),
        SERVICE
    );
    assert!(requests.lock().unwrap()[0].contains("Basic bWU6cEBzcw=="));
    scratch.write("kustomization.yaml", format!("resources: ['http://{address}/old.yaml?sig=hunter2']"));
    assert!(!scratch.run("render build").refuses("304").contains("hunter2"));
}

#[test]
fn a_stalled_server_is_given_up_on_and_its_token_is_not_shown() {
    let (silent, scratch) = (TcpListener::bind("127.0.0.1:0").unwrap(), Scratch::new());
    let url = format!("https://hunter2@{}/org/repo.git//base?timeout=1", silent.local_addr().unwrap());
    let message = scratch
        .write("kustomization.yaml", format!("resources: ['{url}']"))
        .run("render build")
        .refuses("error[remote]");
    assert!(!message.contains("hunter2"), "{message}");
}

#[test]
fn a_fetch_keeps_no_repository_and_needs_no_cache() {
    let ((remote, first), scratch) = (repository(), Scratch::new());
    let line = format!("render --base 'file://{}//base?ref={first}'", remote.path.display());
    scratch.write("tmp/.keep", "").write("not-a-directory", "");
    for cache in ["cache", "not-a-directory"] {
        let mut command = scratch.command(&line);
        command.env("TMPDIR", scratch.path.join("tmp")).env("XDG_CACHE_HOME", scratch.path.join(cache));
        assert_eq!(run(&mut command, b"").succeeds(), SERVICE);
    }
    assert_eq!(scratch.run("find tmp cache -name .git -o -path tmp/* ! -name .keep").succeeds(), "");
}

#[test]
fn files_over_http_agree_with_kustomize() {
    let (address, _) = serve(|path| match path {
        "/a/b/web.yaml" => ("200 OK", SERVICE.into()),
        "/a/b/latest" => ("302 Found\r\nLocation: /a/b/web.yaml", vec![]),
        "/a/b/relative" => ("302 Found\r\nLocation: ../c/../b/web.yaml", vec![]),
        "/patch.yaml" => ("200 OK", format!("{SERVICE}  type: NodePort\n").into()),
        _ => ("404 Not Found", vec![]),
    });
    let scratch = Scratch::new();
    for file in ["web.yaml", "latest", "relative"] {
        scratch.write(
            "kustomization.yaml",
            format!("resources: ['http://{address}/a/b/{file}']\npatches: [{{path: 'http://{address}/patch.yaml'}}]"),
        );
        assert!(assert_agrees(&scratch, "render build").contains("NodePort"));
    }
    scratch.write("kustomization.yaml", format!("resources: ['http://me:hunter2@{address}/gone.yaml']"));
    assert!(!scratch.run("render build").refuses("404").contains("hunter2"));
}
