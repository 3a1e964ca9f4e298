//! `render localize`, on `file://` repositories and a server on 127.0.0.1.

use crate::remote::{repository, serve};
use crate::support::Scratch;

#[test]
fn the_copy_builds_the_same_without_its_remotes_and_keeps_its_comments() {
    let ((remote, _), scratch) = (repository(), Scratch::new());
    let (address, requests) = serve(|head| match head.contains("account") {
        true => ("200 OK", b"{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}".into()),
        false => ("200 OK", head.lines().next().unwrap_or_default().into()),
    });
    let kustomization = format!(
        "resources:\n- ../common # ours\n- file://{}//deploy/prod?ref=v1 # theirs\n- http://user:hunter2@{address}/x/account.yaml\n\
         configMapGenerator:\n- name: a\n  files:\n  - one=http://{address}/data?first\n  - two=http://{address}/data?second\n  - link\n\
         transformers: [patcher.yaml]\n",
        remote.path.display()
    );
    scratch.write("app/kustomization.yaml", kustomization).write("app/real/file", "text").write("app/unused", "text");
    scratch.write(
        "app/patcher.yaml",
        "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: patch.yaml}",
    );
    scratch.write("app/patch.yaml", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: web, labels: {a: b}}}");
    scratch
        .write("common/kustomization.yaml", "secretGenerator: [{name: key, files: [key]}]")
        .write("common/key", "text");
    scratch.run("sh -c 'ln -s real/file app/link && chmod 600 common/key'").succeeds();
    let expected = scratch.run("kustomize build app").succeeds();

    scratch.run("render localize app out").refuses("--scope");
    assert_eq!(scratch.run("ls -A").succeeds(), "app\ncommon\n");
    assert_eq!(
        scratch.run("render localize app out --scope .").succeeds(),
        "copied to out/app, which builds the same\n"
    );
    scratch.run("render localize app out --scope .").refuses("exists already");
    drop(remote);
    let asked = requests.lock().unwrap().len();
    assert_eq!(scratch.run("kustomize build out/app").succeeds(), expected);
    assert_eq!(requests.lock().unwrap().len(), asked);
    let (text, files) =
        (scratch.read("out/app/kustomization.yaml"), scratch.run("find out -type f -printf '%p %m\n'").succeeds());
    assert!(
        text.contains("- ../common # ours\n")
            && text.contains("/v1/deploy/prod # theirs\n")
            && !text.contains("hunter2"),
        "{text}"
    );
    assert!(files.contains("out/common/key 600") && !files.contains("unused") && !files.contains("hunter2"), "{files}");
}

#[test]
fn a_remote_target_gets_the_name_that_kustomize_gives_it() {
    let (remote, _) = repository();
    let listings = ["render", "kustomize"].map(|program| {
        let scratch = Scratch::new();
        scratch
            .run(&format!("{program} localize --no-verify 'file://{}//deploy/prod?ref=v1'", remote.path.display()))
            .succeeds();
        scratch.run("sh -c 'find localized-* -type f | sort'").succeeds()
    });
    assert_eq!(listings[0], listings[1]);
}
