//! A coordinator's token and private key, when its run is copied and handed on.

use std::{fs, os::unix::fs::PermissionsExt};

use gamesweep_coordinator::service::Credentials;
use gamesweep_proto::JoinFile;
use rustix::process::Signal;

use crate::{
    lab::{GAMESWEEP, Lab, Output, Process, eventually},
    network::{coordinator, worker},
};

const JOIN: &str = "runs/s/join.toml";

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("s.toml", "steps.day = { kind = 'born-by', day = 1 }");
    lab
}

/// The token and the certificate in a join file.
fn secrets(lab: &Lab, path: &str) -> [String; 2] {
    let join = JoinFile::from_toml(&lab.read(path)).unwrap();
    assert!(!join.token.is_empty());
    [join.token, join.certificate]
}

fn is_anywhere_in(lab: &Lab, run: &str, text: &str) -> bool {
    let holds_it = |file| String::from_utf8_lossy(&fs::read(file).unwrap()).contains(text);
    lab.run(run).files("").into_iter().any(holds_it)
}

fn shell(lab: &Lab, script: &str) {
    Output::of(&mut lab.program("bash", &["-ec", script])).is(0, &[]);
}

#[test]
fn a_copy_of_a_run_is_served_with_secrets_of_its_own() {
    let copies = [
        ("cp -a runs/s copy", "copy"),
        ("cp -a runs/s copy; chmod -R a+rX copy", "copy"),
        ("tar cf s.tar runs/s; rm -r runs/s; tar xpf s.tar", "runs/s"),
        ("cp -a runs/s copy; cp -a copy/. runs/s", "runs/s"),
    ];
    for (script, copy) in copies {
        let lab = lab();
        drop(coordinator(&lab, "s.toml", &[]));
        lab.write("old.toml", lab.read(JOIN));
        assert!(!is_anywhere_in(&lab, "runs/s", "PRIVATE KEY"));
        shell(&lab, script);
        let _server = coordinator(&lab, copy, &[]);
        let join = format!("{copy}/join.toml");
        let [token, certificate] = secrets(&lab, &join);
        let [old_token, old_certificate] = secrets(&lab, "old.toml");
        assert!(token != old_token && certificate != old_certificate, "{script}");
        lab.write("forged.toml", lab.read(&join).replace(&token, &old_token));
        worker(&lab, "forged.toml").wait().is(2, &["wrong token"]);
    }
}

#[test]
fn credentials_that_lie_in_a_run_are_deleted_and_never_used() {
    let lab = lab();
    drop(coordinator(&lab, "s.toml", &[]));
    let planted = Credentials::generate().unwrap();
    lab.write("runs/s/work/credentials.toml", planted.to_toml().unwrap());
    lab.write(JOIN, planted.join_file("127.0.0.1:0").to_toml().unwrap());
    let _server = coordinator(&lab, "s.toml", &[]);
    assert_ne!(secrets(&lab, JOIN)[1], planted.certificate);
    assert!(!is_anywhere_in(&lab, "runs/s", &planted.token));
}

#[test]
fn a_stopped_run_holds_no_secret_and_a_copied_join_file_stays_good() {
    let lab = lab();
    let server = coordinator(&lab, "s.toml", &[]);
    lab.write("copied.toml", lab.read(JOIN));
    server.signal(Signal::TERM);
    server.wait().is(1, &["interrupted"]);
    assert!(!is_anywhere_in(&lab, "runs/s", &secrets(&lab, "copied.toml")[0]));
    lab.gamesweep(&["worker", "--join", JOIN, "--wait", "0s"]).is(1, &["has stopped"]);
    let [kept] = &lab.run("state").files("")[..] else { panic!("no credentials are kept") };
    assert_eq!(kept.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let server = coordinator(&lab, "s.toml", &[]);
    worker(&lab, "copied.toml").wait().is(0, &["complete"]);
    server.wait().is(0, &["complete"]);
    assert!(!kept.exists());
}

#[test]
fn with_no_home_directory_workers_rejoin_through_the_runs_join_file() {
    let lab = Lab::new();
    lab.write("heaps.lua", crate::limits::HEAPS);
    let keys = "kind = 'ruleset', rules = 'heaps.lua', positions = ['never'], time_limit = '1h'";
    lab.write("s.toml", format!("steps.endless = {{ {keys} }}"));
    let serve = |address: &str| {
        let mut command = lab.program(GAMESWEEP, &["coordinator", "s.toml", "--listen", address]);
        command.env("XDG_STATE_HOME", lab.path("s.toml/unwritable"));
        Process::start(command)
    };
    let first = serve("127.0.0.1:0");
    let _worker = worker(&lab, JOIN);
    assert!(eventually(|| first.log().contains("joined")));
    let old = JoinFile::from_toml(&lab.read(JOIN)).unwrap();
    drop(first);
    let second = serve(&old.address);
    assert!(eventually(|| second.log().contains("joined")));
    assert!(second.log().contains("cannot keep the credentials"));
    assert_ne!(secrets(&lab, JOIN)[0], old.token);
}
