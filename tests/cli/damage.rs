//! `verify` names what is wrong, and `resume` mends it.

use std::{fs, path::Path};

use crate::lab::Lab;

fn flip(path: &Path, place: impl Fn(usize) -> usize) {
    let mut bytes = fs::read(path).unwrap();
    let place = place(bytes.len());
    bytes[place] ^= 4;
    fs::write(path, bytes).unwrap();
}

#[test]
fn a_damaged_table_file_is_named_and_alone_computed_again() {
    let lab = Lab::new();
    let run = lab.example("survey");
    let expected = run.contents();
    let file = run.files("tables/universe")[1].clone();
    let name = file.file_name().unwrap().to_str().unwrap();
    let injuries: [&dyn Fn(); 7] = [
        &|| fs::remove_file(&file).unwrap(),
        &|| fs::write(&file, &fs::read(&file).unwrap()[..1000]).unwrap(),
        &|| fs::write(&file, "").unwrap(),
        &|| flip(&file, |_| 0),
        &|| flip(&file, |len| len / 2),
        &|| flip(&file, |len| len - 1),
        &|| _ = fs::copy(&run.files("tables/day3")[0], &file).unwrap(),
    ];
    for injure in injuries {
        injure();
        run.verify().is(1, &[name]);
        lab.gamesweep(&["resume", "runs/survey"]).is(0, &[name, "computed 1 unit in"]);
        run.equals(&expected);
    }
    assert_eq!(run.files("set-aside").len(), 6);
}

#[test]
fn sql_refuses_a_table_with_a_flipped_bit() {
    let lab = Lab::new();
    let run = lab.example("survey");
    flip(&run.files("tables/day4_by_width")[0], |_| 60);
    lab.gamesweep(&["sql", "runs/survey", "FROM plateau"]).is(1, &["day4_by_width", "resume"]);
    lab.gamesweep(&["sql", "runs/survey", "SELECT count(*) FROM day3"]).is(0, &["1474"]);
}

#[test]
fn a_stray_file_is_set_aside_and_never_read() {
    let lab = Lab::new();
    let run = lab.sweep("s", "steps.day2 = { kind = 'born-by', day = 2 }");
    let expected = run.contents();
    fs::copy(&run.files("tables/day2")[0], lab.path("runs/s/tables/day2/copy.parquet")).unwrap();
    lab.write("runs/s/tables/other/notes.txt", "mine");
    run.verify().is(1, &["copy.parquet: stray", "tables/other: stray"]);
    lab.gamesweep(&["sql", "runs/s", "FROM day2"]).is(1, &["copy.parquet"]);
    lab.gamesweep(&["resume", "runs/s"]).is(0, &["nothing to compute"]);
    run.equals(&expected);
    assert_eq!(run.files("set-aside").len(), 2);
}

#[test]
fn a_flipped_bit_in_any_file_is_found_and_mended() {
    let lab = Lab::new();
    lab.write("games.txt", "1\n*\n{2|0}\n");
    let run = lab.sweep("s", "[steps]\ngames = { kind = 'list', file = 'games.txt' }\ntwice = { kind = 'sums', of = 'games', width = 2 }");
    let expected = run.contents();
    let files =
        Vec::from_iter(run.files("").into_iter().filter(|file| !file.ends_with(".gamesweep")));
    assert!(files.len() > 12);
    for file in files.iter().filter(|file| file.exists()) {
        flip(file, |len| len / 3);
        run.verify().is(1, &[file.file_name().unwrap().to_str().unwrap()]);
        lab.ok(&["run", "s.toml"]);
        run.equals(&expected);
    }
    fs::remove_dir_all(lab.path("runs/s/work")).unwrap();
    run.equals(&expected);
}
