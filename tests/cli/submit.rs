//! `submit`, with stand-ins for what the clusters of `tests/cluster` cannot show: several Slurm
//! clusters, other releases, and objects that an earlier build left.

use std::{fs, os::unix::fs::PermissionsExt};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::lab::{GAMESWEEP, Lab, Output};

/// Makes a program that notes its arguments in `calls`, and then runs a script.
fn stand_in(lab: &Lab, program: &str, script: &str) {
    let path = format!("bin/{program}");
    lab.write(&path, format!("#!/bin/bash\necho \"{program} $*\" >>calls\n{script}\n"));
    fs::set_permissions(lab.path(&path), fs::Permissions::from_mode(0o755)).unwrap();
}

/// Runs `submit` with nothing but the stand-ins on the PATH.
fn submit(lab: &Lab, arguments: &str, variables: &[(&str, &str)]) -> Output {
    lab.write("calls", "");
    let mut command = lab.program(GAMESWEEP, &["submit"]);
    command.args(arguments.split_whitespace()).env_clear().env("PATH", lab.path("bin"));
    Output::of(command.envs(variables.iter().copied()))
}

fn calls(lab: &Lab, program: &str) -> Vec<String> {
    lab.read("calls").lines().filter(|call| call.starts_with(program)).map(str::to_owned).collect()
}

/// A Slurm whose jobs are numbered from 101, and which refuses the call with `$REFUSED` in it.
fn slurm() -> Lab {
    let lab = Lab::new();
    stand_in(&lab, "squeue", "echo 'CLUSTER: far'");
    stand_in(&lab, "scancel", "");
    stand_in(&lab, "scontrol", "echo \"$SETTINGS\"");
    let sbatch = r#"
        [[ $* != *"${REFUSED:-nothing}"* ]] || exit 1
        id=100
        while read -r program _; do [ "$program" != sbatch ] || ((id++)); done <calls
        echo "$id${CHOSEN:+;$CHOSEN}""#;
    stand_in(&lab, "sbatch", sbatch);
    lab
}

#[test]
fn every_slurm_command_goes_to_the_cluster_of_the_jobs() {
    let lab = slurm();
    let ways: [(&str, &[(&str, &str)]); 6] = [
        ("-- --clusters=far", &[("SLURM_CLUSTERS", "all")]),
        ("-- --cluster far", &[]),
        ("-- -M near -Mfar", &[]),
        ("-- -M far --cluster-constraint=fast", &[]),
        ("", &[("SBATCH_CLUSTERS", "far")]),
        ("", &[("SLURM_CLUSTERS", "far")]),
    ];
    for (options, variables) in ways {
        let arguments = format!("slurm survey {options}");
        let printed =
            ["is submitted as job 101", "squeue --clusters=far", "scancel --clusters=far"];
        submit(&lab, &arguments, variables).is(0, &printed);
        submit(&lab, &arguments, &[variables, &[("REFUSED", "--array")]].concat()).is(1, &[]);
        assert_eq!(calls(&lab, "scancel"), ["scancel --clusters=far 101"]);
        assert!(calls(&lab, "").iter().all(|call| call.contains(" --clusters=far ")));
    }
    submit(&lab, "slurm survey", &[("CHOSEN", "far"), ("REFUSED", "--array")]).is(1, &[]);
    assert_eq!(calls(&lab, "scancel"), ["scancel --clusters=far 101"]);
    submit(&lab, "slurm survey -- -M near,far", &[]).is(2, &["must all be on one"]);
    assert_eq!(lab.read("calls"), "");
}

#[test]
fn nothing_needs_slurms_me_option() {
    let lab = slurm();
    let scripts = submit(&lab, "slurm survey --dry-run", &[]).is(0, &["scancel --user="]).stdout;
    let printed = submit(&lab, "slurm survey", &[]).is(0, &["scancel --user="]).stdout;
    assert!(![scripts, printed, lab.read("calls")].concat().contains("--me "));
}

#[test]
fn workers_come_in_arrays_that_the_cluster_allows() {
    let lab = slurm();
    let arrays = |text: &str| {
        let sizes =
            text.split(' ').filter_map(|word| word.trim_matches('\'').strip_prefix("--array=1-"));
        Vec::from_iter(sizes).join(" ")
    };
    let cases = [
        ("", "1000 1000 500"),
        ("MaxArraySize            = 4001", "2500"),
        ("MaxArraySize = 4001\nSchedulerParameters = defer,max_array_tasks=2000", "2000 500"),
    ];
    for (settings, sizes) in cases {
        submit(&lab, "slurm survey --workers 2500", &[("SETTINGS", settings)]).is(0, &[]);
        assert_eq!(arrays(&lab.read("calls")), sizes);
    }
    assert_eq!(
        arrays(&submit(&lab, "slurm survey --workers 1001 --dry-run", &[]).stdout),
        "1000 1"
    );

    submit(&lab, "slurm survey --workers 2500", &[("REFUSED", "--array=1-500")]).is(1, &[]);
    assert_eq!(calls(&lab, "scancel"), ["scancel 102 103", "scancel 101"]);
    submit(&lab, "slurm survey", &[("SETTINGS", "MaxArraySize = 0")]).is(1, &["no job arrays"]);
    assert!(calls(&lab, "sbatch").is_empty());
}

const FIFTEEN: &str = "domineering-regions-up-to-15";
const SIXTEEN: &str = "domineering-regions-up-to-16";
const UNHASHED: &str = "gamesweep-domineering-regions-up-to";

/// A Kubernetes whose objects are the files `KIND/NAME`. What it is given goes to `applied`.
fn kubernetes() -> Lab {
    let lab = Lab::new();
    let kubectl = r#"
        case $1 in
          get) [ ! -e "$2/$3" ] || echo "$(<"$2/$3")" ;;
          version) echo "{\"serverVersion\": {\"minor\": \"${MINOR:-34}\"}}" ;;
          apply) while IFS= read -r line; do echo "$line"; done >applied ;;
        esac"#;
    stand_in(&lab, "kubectl", kubectl);
    for title in [FIFTEEN, SIXTEEN] {
        lab.write(&format!("{title}.toml"), "steps.day = { kind = 'born-by', day = 1 }");
    }
    lab
}

/// The name that a submission's objects get.
fn applied_name(lab: &Lab, arguments: &str) -> String {
    let output = submit(lab, &format!("kubernetes --image=i {arguments}"), &[]).is(0, &[]);
    output.stdout.split([' ', '.']).nth(1).unwrap().to_owned()
}

fn write_claim(lab: &Lab, name: &str, annotations: Value) {
    let spec = json!({"storageClassName": "fast", "resources": {"requests": {"storage": "100Gi"}}});
    let claim = json!({"metadata": {"annotations": annotations}, "spec": spec});
    lab.write(&format!("persistentvolumeclaim/{name}"), claim.to_string());
}

#[test]
fn different_titles_get_different_objects() {
    let lab = kubernetes();
    let titles = [FIFTEEN, SIXTEEN, "a-b", "a_b", "A-b", "a--b", "игры", "ゲーム"];
    let names = titles.map(|title| applied_name(&lab, &format!("survey --name={title}")));
    assert_eq!(std::collections::BTreeSet::from_iter(&names).len(), titles.len());
    assert_eq!(names[2], "gamesweep-a-b");
    assert!(names.iter().all(|name| format!("{name}-workers-123456-99999").len() <= 63));
}

#[test]
fn a_run_under_an_unhashed_name_is_found_by_its_own_sweep_alone() {
    let lab = kubernetes();
    let finds = |title: &str| applied_name(&lab, &format!("{title}.toml")) == UNHASHED;
    assert!(!finds(FIFTEEN));

    write_claim(&lab, UNHASHED, json!({}));
    assert!(finds(FIFTEEN));
    assert!(lab.read("applied").contains(&format!("gamesweep/title: \"{FIFTEEN}\"")));

    let manifest = BASE64_STANDARD.encode(json!({"sweep": {"name": FIFTEEN}}).to_string());
    let config_map = json!({"binaryData": {"manifest.json": manifest}});
    lab.write(&format!("configmap/{UNHASHED}"), config_map.to_string());
    assert!(finds(FIFTEEN) && !finds(SIXTEEN));

    write_claim(&lab, UNHASHED, json!({"gamesweep/title": SIXTEEN}));
    assert!(!finds(FIFTEEN) && finds(SIXTEEN));
}

#[test]
fn a_volume_keeps_its_size_and_class_and_may_only_grow() {
    let lab = kubernetes();
    write_claim(&lab, "gamesweep-survey", json!({}));
    for (option, cause) in [("--storage=99GiB", "cannot shrink"), ("--storage-class=slow", "class")]
    {
        submit(&lab, &format!("kubernetes survey --image=i {option}"), &[]).is(2, &[cause]);
        assert!(calls(&lab, "kubectl apply").is_empty());
    }
    for (option, gibibytes) in [("", 100_u64), ("--storage=200GiB", 200)] {
        applied_name(&lab, &format!("survey {option}"));
        assert!(lab.read("applied").contains(&format!("storage: \"{}\"", gibibytes << 30)));
        assert!(lab.read("applied").contains("storageClassName: \"fast\""));
    }
}

#[test]
fn a_kubernetes_with_no_success_policy_gets_a_plain_job() {
    let lab = kubernetes();
    for (minor, is_indexed) in [("30+", false), ("31+", true)] {
        submit(&lab, "kubernetes survey --image=i", &[("MINOR", minor)]).is(0, &[]);
        for field in ["completions:", "successPolicy:", "FailIndex"] {
            assert_eq!(lab.read("applied").contains(field), is_indexed, "{field} on {minor}");
        }
    }
}

#[test]
fn the_coordinators_port_is_declared_as_tls_on_every_address() {
    submit(&Lab::new(), "kubernetes survey --image=i --dry-run", &[])
        .is(0, &["{name: tls, appProtocol: tls, port: 7457}", "--listen=[::]:", "--health=[::]:"]);
}

#[test]
fn the_coordinator_and_the_workers_have_somewhere_to_put_temporary_files() {
    let printed =
        submit(&Lab::new(), "kubernetes survey --image=i --dry-run", &[]).is(0, &[]).stdout;
    let pods = Vec::from_iter(printed.split("\n---\n").filter(|it| it.contains("containers:")));
    assert_eq!(pods.len(), 2);
    for pod in pods {
        assert!(pod.contains("{name: TMPDIR, value: /tmp}"), "{pod}");
        assert!(pod.contains("{name: scratch, mountPath: /tmp}"), "{pod}");
        assert!(pod.contains("- name: scratch\n          emptyDir: {}"), "{pod}");
    }
}

#[test]
fn slurm_workers_never_read_a_join_file_that_came_with_the_run() {
    let lab = slurm();
    submit(&lab, "slurm survey", &[]).is(0, &[]);
    lab.write("runs/survey/join.toml", "address = 'elsewhere:1'\ntoken = 't'\ncertificate = 'c'");
    submit(&lab, "slurm survey", &[]).is(0, &["is submitted"]);
    assert!(!lab.path("runs/survey/join.toml").exists());
}
