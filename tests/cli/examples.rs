//! The built-in examples, figure by figure. Unless a comment says that a count is ours, it is
//! published or was computed without this program.

use crate::lab::Lab;

#[test]
fn days() {
    let lab = Lab::new();
    let run = lab.example("days");
    // With one option a side, day three has 7 integers and the 167 values of `switches`.
    run.expect(
        "SELECT class, string_agg(values, ' ' ORDER BY day) FROM born_by GROUP BY ALL ORDER BY ALL",
        &[
            "all,1 4 22 1474",
            "all-small,1 2 7 67 534483",
            "one option,1 4 17 174 147406",
            "reduced,1 3 10 61 15845",
            "transitive,1 4 18 176 11363",
            "two options,1 4 22 985",
        ],
    );
    run.expect("FROM day3_kinds", &["15,292"]);
    run.expect("FROM own_negatives", &["30,4,7"]);
}

#[test]
fn stops() {
    let lab = Lab::new();
    let run = lab.example("stops");
    run.expect("SELECT sum(comparisons) FROM confusion_interval", &["36850"]);
    run.expect(
        "SELECT number, outcome FROM confusion_interval WHERE number <> 'at a stop' ORDER BY ALL",
        &["above,R", "below,L", "between,N"],
    );
    run.expect(
        "SELECT against_left_stop, against_right_stop FROM endpoints",
        &["N,L", "N,N", "R,L", "R,N"],
    );
    run.expect("SELECT sum(by_day2), sum(values) FROM cold", &["15,352"]);
    run.expect("SELECT against_stop, values FROM cold", &["L,33", "N,271", "P,15", "R,33"]);
    run.expect(
        "SELECT count(*) FROM games WHERE (left_stop = right_stop) <> (temperature <= 0)",
        &["0"],
    );
    run.expect(
        "SELECT width, values FROM bracket_widths",
        &["0,23", "1,26", "2,78", "3,114", "4,111"],
    );
    // `^*3` is `{0|*2}`.
    run.expect(
        "SELECT value, ups_below, ups_above FROM games
         WHERE value IN ('^^', '^*3', 'vv*') ORDER BY ups_below",
        &["vv*,-4,0", "^*3,0,2", "^^,2,2"],
    );
    run.expect(
        "SELECT atomic_weight::INT, sum(values) FROM brackets_by_weight GROUP BY 1 ORDER BY 1",
        &["-2,3", "-1,20", "0,21", "1,20", "2,3"],
    );
    run.expect(
        "SELECT input, atomic_weight FROM odd_weights ORDER BY atomic_weight",
        &["{^^|vv},*", "{^3|v3},+-1", "{^^|v},1/2"],
    );
}

#[test]
fn switches() {
    let lab = Lab::new();
    let run = lab.example("switches");
    run.expect(
        "FROM accuracy",
        &[
            "number,false,8,8,0",
            "other,false,106,106,106",
            "other,true,32,0,0",
            "switch,false,21,21,21",
        ],
    );
    run.expect("SELECT sum(values), bool_and(temperature_error < 0) FROM errors", &["32,true"]);
    // A hot option agrees with the bend on 106 - 20 + 32 = 118, and 49 + 32 = 81 have a mixed one.
    run.expect("FROM bend_from_options", &["false,106,20,49", "true,32,32,32"]);
    run.expect(
        "SELECT left_stop, right_stop, fraction(mean), fraction(temperature), is_bent FROM specimen",
        &["-1.0,-2.0,-5/4,3/4,true"],
    );
}

#[test]
fn reports() {
    let lab = Lab::new();
    let run = lab.example("reports");
    run.expect(
        "FROM outcome_counts",
        &["2,L,179", "2,N,104", "2,P,22", "2,R,179", "3,L,8862", "3,N,14682", "3,P,22", "3,R,8862"],
    );
    run.expect(
        "FROM kind_counts",
        &[
            "2,level,177",
            "2,other,16",
            "2,settled by bounds,176",
            "2,settled by outcomes,115",
            "3,level,15150",
            "3,other,2066",
            "3,settled by bounds,10497",
            "3,settled by outcomes,4099",
            "3,straddling,616",
        ],
    );
    run.expect(
        "SELECT count(*) FROM sums
         WHERE left_stop NOT BETWEEN left_low AND left_high
            OR right_stop NOT BETWEEN right_low AND right_high",
        &["0"],
    );
    run.expect(
        "SELECT report, sums, level FROM undecided WHERE day = 2 ORDER BY report",
        &[
            "feet_chooser,0,0",
            "feet_menu,0,0",
            "feet_mover,191,160",
            "feet_tree,0,0",
            "feet_weight,159,134",
            "outcome,136,136",
            "stops,191,160",
        ],
    );
    run.expect(
        "SELECT report, classes, sums, level, both_cold FROM undecided WHERE day = 3 ORDER BY classes",
        &[
            "stops,36,19036,14570,2140",
            "outcome,45,16402,13744,1790",
            "feet_mover,52,17088,14370,2140",
            "feet_weight,376,14924,11592,938",
            "feet_menu,611,5842,4076,0",
            "feet_chooser,671,4962,3490,0",
            "feet_tree,725,3164,2270,0",
        ],
    );
    run.expect("SELECT straddling FROM undecided WHERE day = 3 AND report = 'feet_tree'", &["584"]);
    run.expect(
        "FROM grid",
        &[
            "-3,R R R R",
            "-2,R R R R",
            "-1,R N R R",
            "0,P N N N",
            "1,L N L L",
            "2,L L L L",
            "3,L L L L",
        ],
    );
    run.expect("SELECT count(*), count(DISTINCT outcomes) FROM four_outcomes", &["22,22"]);
    run.expect("SELECT input, outcome FROM twin_outcomes", &["{2|{1|*}},L", "{2|{1|0,*}},N"]);
    run.expect("SELECT count(DISTINCT (outcome, feet_tree)) FROM twins", &["1"]);

    run.expect(
        "SELECT day, decides, undecided, witness IS NULL FROM decides(['feet_menu'])",
        &["2,true,0,true", "3,false,5842,false"],
    );
    run.expect(
        "SELECT undecided FROM decides(['outcome', 'left_stop', 'right_stop'])",
        &["136", "16402"],
    );
    run.expect(
        "SELECT unnest(witness) FROM decides(['mean', 'temperature']) WHERE day = 2",
        &["L: 0 + ^", "R: 0 + v"],
    );
}

#[test]
fn universes() {
    let lab = Lab::new();
    let run = lab.example("universes");
    run.expect(
        "SELECT contexts FROM width_chain",
        &["22", "184", "866", "2783", "6880", "14176", "25696"],
    );
    run.expect(
        "SELECT values FROM birthdays WHERE birthday = 3 AND width >= 2 ORDER BY width",
        &["45", "47", "47", "47", "47", "47"],
    );
    run.expect("SELECT values FROM birthdays WHERE width = 5 AND birthday = 10", &["960"]);
    run.expect("SELECT narrow_merged FROM width_chain WHERE width = 2", &["0"]);

    run.expect("FROM close_order", &["{{0|0,v*}|0},{{0|0,{0|-1}}|0}"]);
    run.expect("SELECT merged_pairs FROM close_by_width WHERE width = 7", &["1"]);
    // `^[2]*` is `{0,^*|0}`.
    run.expect("FROM close_witnesses", &["^[2]*,{{0|0,v*}|0},N", "^[2]*,{{0|0,{0|-1}}|0},R"]);

    run.expect(
        "FROM tiny_classes WHERE width IN (1, 5) ORDER BY ALL",
        &[
            "narrow,1,Tiny(1)",
            "narrow,1,Tiny(2) Tiny(3) Tiny(4) Tiny(5) Tiny(6)",
            "universe,1,Tiny(1) Tiny(2) Tiny(3) Tiny(4) Tiny(5) Tiny(6)",
            "universe,5,Tiny(1)",
            "universe,5,Tiny(2) Tiny(3) Tiny(4) Tiny(5) Tiny(6)",
        ],
    );
    run.expect(
        "FROM tiny_threat",
        &["Tiny(1),3,L", "Tiny(2),4,L", "Tiny(3),5,N", "Tiny(4),6,N", "Tiny(5),7,N", "Tiny(6),8,N"],
    );

    // The remaining counts are ours, and depend on the sampler. Their shape does not: merged pairs
    // never rise with width and level off above zero...
    run.expect(
        "SELECT day4_merged FROM width_chain",
        &["5435", "797", "316", "249", "214", "214", "214"],
    );
    // ...adding a day-two value parts just those that width 3 parts, 797 - 316...
    run.expect("FROM addition_test", &["797,481"]);
    // ...every survivor has a narrow witness...
    run.expect(
        "FROM witnesses",
        &["all,214,16.0,1", "confused,58,18.0,4", "greater,83,16.0,1", "less,73,12.0,1"],
    );
    // ...minus an option separates every pair...
    run.expect("FROM minus_an_option", &["247456,247456"]);
    // ...and contexts one day younger separate a whole sample, as those two days younger do not.
    run.expect(
        "FROM staircase",
        &["4,3,704,0", "5,3,277,473", "5,4,374,0", "6,4,331,124", "6,5,367,0"],
    );
}

#[test]
fn end_nim() {
    let lab = Lab::new();
    let run = lab.example("end-nim");
    run.expect(
        "SELECT shape, positions, all_small, hottest FROM shapes",
        &["rows,5460,true,0.0", "square,3905,true,0.0", "tall,1554,true,0.0"],
    );
    run.expect(
        "FROM by_length",
        &[
            "1,4,4,4,4",
            "2,16,13,4,0",
            "3,64,47,16,10",
            "4,256,179,24,0",
            "5,1024,695,96,35",
            "6,4096,2613,266,0",
            "NULL,5460,3307,410,49",
        ],
    );
    run.expect("FROM temperatures", &["-1.0,361", "0.0,5099"]);
    run.expect("FROM own_negatives", &["false,false,5050", "true,true,410"]);
    run.expect("FROM two_heaps", &["-1,R,6", "0,P,4", "1,L,6"]);
    // These counts are ours. Reversing a row negates it, so they must be symmetric.
    run.expect(
        "SELECT string_agg(positions, ' ' ORDER BY atomic_weight::INT) FROM atomic_weights",
        &["180 246 511 458 919 832 919 458 511 246 180"],
    );

    let longer = lab.ok(&["examples", "end-nim"]).replace("heaps = 6", "heaps = 8");
    lab.sweep("longer", &longer)
        .expect("SELECT values FROM by_length WHERE heaps IS NULL", &["48277"]);
}

#[test]
fn domineering() {
    let lab = Lab::new();
    let run = lab.example("domineering");
    // OEIS A056780.
    run.expect(
        "SELECT regions FROM by_size WHERE size <= 10 ORDER BY size",
        &["1", "2", "3", "9", "21", "68", "208", "730", "2542", "9287"],
    );
    run.expect("SELECT size, value, fraction(temperature) FROM record", &["26,{17/8|-2*},33/16"]);
    // The remaining figures are ours.
    run.expect("FROM totals", &["174036,6718,7/4,*2"]);
    run.expect(
        "SELECT string_agg(values, ' ' ORDER BY size) FROM by_size",
        &["1 2 3 8 11 28 53 108 275 727 1938 6007"],
    );
    run.expect(
        "SELECT string_agg(temperature, ' ' ORDER BY size)
         FROM hottest h JOIN by_size b USING (size) WHERE h.temperature = b.hottest",
        &["-1 -1 0 1 1 5/4 5/4 3/2 3/2 3/2 7/4 7/4"],
    );
    run.expect("FROM hottest WHERE size = 4", &["4,1,+-1,..|.."]);
}

#[test]
fn clobber() {
    let lab = Lab::new();
    let run = lab.example("clobber");
    run.expect(
        "FROM conjecture",
        &["1,^,true", "2,^,true", "3,^^,true", "4,^^,true", "5,^3,true", "6,^3,true"],
    );
    // Beside n `x`s, one `o` gives Left a move to 0 and Right one to n - 1: it weighs n - 1.
    run.expect(
        "SELECT atomic_weight, shortest, outcomes FROM atomic_weights
         WHERE try_cast(atomic_weight AS INT) >= 2 ORDER BY ALL",
        &["2,oxxx,L", "3,oxxxx,L", "4,oxxxxx,L", "5,oxxxxxx,L", "6,oxxxxxxx,L"],
    );
    // The counts of values are ours.
    run.expect("FROM by_length WHERE length >= 7 ORDER BY ALL", &["7,2187,56,5", "8,6561,111,6"]);
}

#[test]
fn snort() {
    let lab = Lab::new();
    let run = lab.example("snort");
    // The connected graphs, OEIS A001349.
    run.expect("SELECT graphs FROM by_size", &["1", "1", "2", "6", "21", "112", "853"]);
    run.expect(
        "SELECT size, degree, fraction(temperature) FROM stars ORDER BY size",
        &["2,1,1", "3,2,2", "4,3,3", "5,4,4", "6,5,5", "7,6,6"],
    );
    // The remaining figures are ours.
    run.expect("SELECT hottest FROM by_degree", &["0", "1", "2", "13/4", "4", "5", "6"]);
    run.expect("SELECT greatest_excess FROM by_size", &["0", "0", "0", "0", "0", "0", "1/4"]);
}

#[test]
fn toads_and_frogs() {
    let lab = Lab::new();
    let run = lab.example("toads-and-frogs");
    run.expect(
        "SELECT sum(strips), max(values_so_far) FROM by_length WHERE length <= 5",
        &["363,26"],
    );
    // The remaining figures are ours.
    run.expect("FROM hottest WHERE length = 4", &["4,1/4,{0|-1/2},t.ff"]);
    run.expect("SELECT strips, values FROM by_length WHERE length = 9", &["19683,676"]);
    run.expect("SELECT value FROM by_gap", &["*", "*", "*", "*", "0", "0", "*", "0"]);
}

#[test]
fn conjectures() {
    let lab = Lab::new();
    let run = lab.example("conjectures");
    run.expect("FROM verdict", &["36,36"]);
    run.expect("FROM failures", &[]);
    // These are ours: it fails just where b = 1 or b = a.
    run.expect(
        "SELECT a, list(b ORDER BY b) FROM past_the_bounds GROUP BY a ORDER BY a",
        &["3,[1, 3]", "4,[1, 4]", "5,[1, 5]", "6,[1, 6]"],
    );
}

#[test]
fn kayles() {
    let lab = Lab::new();
    let run = lab.example("kayles");
    // From the rules: one pin is {0|}, two are {1|0}, three are {1 + 1|1}, and four are
    // {{2|1}|{1|0}}, which is 1.
    run.expect(
        "SELECT value FROM by_length WHERE pins <= 4 ORDER BY pins",
        &["1", "{1|0}", "{2|1}", "1"],
    );
    // That four more pins add 1 is our own observation.
    run.expect(
        "SELECT count(*) FROM rows a JOIN rows b
         ON b.size = a.size + 4 AND b.mean = a.mean + 1 AND b.temperature = a.temperature",
        &["16"],
    );
    lab.gamesweep(&["examples", "kayles"]).is(0, &["gamesweep examples kayles.lua > kayles.lua"]);
    lab.write("kayles.lua", lab.ok(&["examples", "kayles.lua"]));
    lab.gamesweep(&["check-rules", "kayles.lua"]).is(0, &["agree with plain evaluation"]);
}

#[test]
fn push() {
    let lab = Lab::new();
    let run = lab.example("push");
    // From the rules: a lone `x` in cell n has n moves, so `ox` is {1|2}, and each step away from
    // the edge halves the distance to 2.
    run.expect(
        "SELECT value FROM strips WHERE position IN ('x', '.x', '..x') ORDER BY size",
        &["1", "2", "3"],
    );
    run.expect("SELECT value FROM pattern WHERE n <= 2 ORDER BY n", &["3/2", "7/4", "15/8"]);
    run.expect("SELECT count(*) FILTER (fits) FROM pattern", &["9"]);
    run.expect(
        "SELECT values, all_numbers FROM by_length",
        &["2,true", "6,true", "18,true", "48,true", "122,true", "322,true", "856,true"],
    );
    lab.write("push.lua", lab.ok(&["examples", "push.lua"]));
    lab.gamesweep(&["check-rules", "push.lua"]).is(0, &["agree with plain evaluation"]);
}
