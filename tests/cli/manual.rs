//! The manual's sweeps, queries and scripts do what it says.

use std::path::Path;

use crate::lab::{GAMESWEEP, Lab, Output};

const FIRST_WALK: &str = include_str!("../../docs/first-walk.md");

/// The fenced blocks of a page in one language.
pub fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn the_cookbook_gives_the_results_that_it_shows() {
    let lab = Lab::new();
    let page = include_str!("../../docs/cookbook.md");
    lab.example("survey");
    let queries = blocks(page, "sql");
    let results = blocks(page, "csv");
    assert!(queries.len() > 5 && queries.len() == results.len());
    for (query, result) in queries.into_iter().zip(results) {
        assert_eq!(lab.ok(&["sql", "runs/survey", query, "--format", "csv"]), result, "{query}");
    }
    assert_eq!(
        Output::of(&mut lab.program("python3", &["-c", blocks(page, "python")[0]]))
            .is(0, &[])
            .stdout,
        blocks(page, "text")[0]
    );
}

#[test]
fn the_cookbooks_sweeps_give_the_tables_that_it_shows() {
    let page = include_str!("../../docs/cookbook.md");
    let recipes = page.split("\n## ").filter(|section| section.contains("```console"));
    let mut count = 0;
    for recipe in recipes {
        let (command, table) = blocks(recipe, "console")[0].split_once('\n').unwrap();
        let lab = Lab::new();
        let mut words = command.split('"');
        let run = words.next().unwrap().split_whitespace().last().unwrap();
        for sweep in blocks(recipe, "toml") {
            lab.sweep(run.strip_prefix("runs/").unwrap(), sweep);
        }
        assert_eq!(lab.ok(&["sql", run, words.next().unwrap()]), table);
        count += 1;
    }
    assert!(count >= 3);
}

#[test]
fn the_readme_query_gives_the_table_that_it_shows() {
    let lab = Lab::new();
    let page = include_str!("../../README.md");
    lab.write("wythoff.lua", blocks(page, "lua")[0]);
    lab.sweep("wythoff", blocks(page, "toml")[0]);
    replay(&lab, blocks(page, "console")[0]);
}

#[test]
fn the_sweep_of_the_reference_runs() {
    let run = Lab::new().sweep("s", blocks(include_str!("../../docs/sweeps.md"), "toml")[0]);
    run.expect("SELECT max(temperature) FROM hot", &["1.25"]);
}

#[test]
fn the_sweep_with_a_time_limit_completes() {
    let sweeps = blocks(include_str!("../../docs/sweeps.md"), "toml");
    let run =
        Lab::new().sweep("s", sweeps.iter().find(|sweep| sweep.contains("steps.strips")).unwrap());
    run.expect(
        "SELECT count(*) FROM strips WHERE (value IS NULL) = (unsolved IS NOT NULL)",
        &["14"],
    );
}

/// Runs shell commands with the binary under test on the `PATH`, and returns their standard output.
fn shell(lab: &Lab, commands: &str) -> String {
    let directory = Path::new(GAMESWEEP).parent().unwrap();
    let path = format!("{}:{}", directory.display(), std::env::var("PATH").unwrap());
    let mut shell = lab.program("sh", &["-e", "-c", commands]);
    Output::of(shell.env("PATH", path)).is(0, &[]).stdout
}

/// Runs the lines of a `console` block that start with `$`, and asserts that they print the rest.
fn replay(lab: &Lab, block: &str) {
    let mut commands = String::new();
    let mut shown = String::new();
    for line in block.split_inclusive('\n') {
        match line.strip_prefix("$ ") {
            Some(command) => commands.push_str(command),
            None => shown.push_str(line),
        }
    }
    assert_eq!(shell(lab, &commands), shown, "{commands}");
}

/// The arguments of a `gamesweep` command that has no quotes.
fn arguments(command: &str) -> Vec<&str> {
    command.split_whitespace().skip(1).collect()
}

#[test]
fn the_first_walk_prints_and_draws_what_it_shows() {
    let lab = Lab::new();
    let (alone, shared) = FIRST_WALK.split_once("## Share the work").unwrap();
    lab.write("hop.lua", blocks(alone, "lua")[0]);
    lab.write("hop.toml", blocks(alone, "toml")[0]);
    for block in blocks(alone, "console") {
        replay(&lab, block);
    }
    assert_eq!(lab.read("hop.svg"), include_str!("../../docs/hop.svg"));

    let commands = blocks(shared, "sh");
    let (coordinator, worker) = commands[0].split_once('\n').unwrap();
    let coordinator = lab.start(&arguments(coordinator));
    let worker = lab.start(&arguments(worker));
    coordinator.wait().is(0, &[]);
    worker.wait().is(0, &[]);
    replay(&lab, blocks(shared, "console")[0]);
    lab.run("runs/shared").equals(&lab.run("runs/hop").contents());

    let mut submit = arguments(commands[1]);
    submit.push("--dry-run");
    lab.gamesweep(&submit).is(0, &["sbatch", "--array=1-20"]);
}

#[test]
fn the_page_on_shapes_works() {
    let lab = Lab::new();
    let page = include_str!("../../docs/your-ruleset.md");
    lab.write("mine.lua", blocks(page, "lua")[0]);
    replay(&lab, blocks(page, "console")[0]);
    lab.write("take.lua", blocks(page, "lua")[1]);
    // The second player wins just when the heaps are equal modulo `k + 1`.
    let run = lab.sweep("s", &blocks(page, "toml")[0].replace("2000", "5"));
    run.expect("SELECT k, count(*) FROM lost GROUP BY k ORDER BY k", &["2,12", "3,10"]);
}

#[test]
fn the_page_on_strings_works() {
    let lab = Lab::new();
    let page = include_str!("../../docs/string-rules.md");
    lab.write("hop.lua", blocks(page, "lua").concat());
    lab.gamesweep(&["check-rules", "hop.lua"]).is(0, &["agree"]);
    lab.sweep("hop", &blocks(FIRST_WALK, "toml")[0].replace("length", "size")).expect(
        "SELECT size, count(DISTINCT id), max(temperature)
         FROM strips WHERE size >= 4 GROUP BY size ORDER BY size",
        &["4,10,0.5", "5,18,1.0", "6,37,1.5"],
    );
    let search = "steps.hot = { kind = 'search', rules = 'hop.lua', maximize = 'temperature', \
                  sizes = 6, rounds = 1, seed = 1 }";
    lab.sweep("hot", search).expect("SELECT max(score) FROM hot WHERE size = 6", &["1.5"]);
}

#[test]
fn solve_prints_what_its_page_shows() {
    let page = include_str!("../../docs/solving.md");
    let (command, card) = blocks(page, "console")[0].split_once('\n').unwrap();
    assert_eq!(Lab::new().ok(&["solve", command.split('\'').nth(1).unwrap()]), card);
}
