//! A generator of random scripts. They are mostly right, and now and then use a value of the wrong
//! kind. They encode whatever they compute in their options, with `show`, so that it is compared too.
//!
//! A script is built from patterns. In a pattern, `@` stands for a random integer expression, and `$`
//! with a letter for an expression of another kind, as listed in [`Writer::fill`].

use gamesweep_games::Dice;

pub struct Program {
    pub text: String,
    pub positions: [&'static str; 4],
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Integer,
    Number,
    Boolean,
    Text,
    /// A list of integers that may be changed.
    List,
    /// A list of integers that may be read-only.
    FixedList,
    Lists,
    /// A table with any keys.
    Map,
    /// A function of two integers, which gives two.
    Function,
}
use Kind::*;

const KINDS: [Kind; 10] =
    [Integer, Integer, Number, Boolean, Text, List, FixedList, Lists, Map, Function];

struct Shape {
    /// The start of the script. It defines `record(n)`, which encodes a natural number as an option. If
    /// it ends in a bare `local record`, [`RECORD_BY_BITS`] is used instead.
    start: &'static str,
    parameters: &'static str,
    positions: [&'static str; 4],
    /// The patterns for expressions and statements that only this shape has.
    values: &'static [(Kind, &'static str)],
    statements: &'static [&'static str],
}

const SHAPES: [Shape; 6] = [
    Shape {
        start: "shape = { 'x', 'y' }\nlocal function record(n) move(n, 0) end",
        parameters: "x, y",
        positions: ["0 0", "3 5", "7 2", "4611686018427387904 9"],
        values: &[(Integer, "x"), (Integer, "y")],
        statements: &[
            "move(@ & 15, y)",
            "split({ @ & 7, x }, { 1, 2 })",
            "move(table.unpack({ x, @ & 3 }))",
            "split()",
            "points(@ % 3)",
        ],
    },
    Shape {
        start: "shape = 'row'\nlocal function record(n) move({ n }) end",
        parameters: "p",
        positions: ["", "3 0 5", "1 2 3 4 5 6", "9"],
        values: &[(FixedList, "p"), (List, "copy(p)"), (Integer, "#p")],
        statements: &[
            "move(p)",
            "move({ table.unpack(p, 2) })",
            "split(table.unpack({ p, { @ & 3 } }))",
        ],
    },
    Shape {
        start: "shape = 'heaps'\nlocal function record(n) split({ n }, {}) end",
        parameters: "p",
        positions: ["0", "5 3 3", "2 1", "8 8 8 1"],
        values: &[(FixedList, "p"), (List, "copy(p)"), (Integer, "(p[1] or 0)")],
        statements: &["move({ @ & 7, 0, @ & 7 })", "points(@)", "split(p, p)"],
    },
    Shape {
        start: "shape = 'grid'\npieces = 'xo'\nlocal record",
        parameters: "p",
        positions: ["xo.|#.x", ".", "x|o|.", "4x5"],
        values: &[
            (Integer, "p.rows"),
            (Integer, "p.columns"),
            (Text, "p:get(@ % 4, @ % 5)"),
            (Text, "p:get(@, 1.0)"),
        ],
        statements: &[
            "do local q = copy(p) q:set(@ % p.rows + 1, @ % p.columns + 1, 'o') move(q) q:set(1, 1, '#') split(q, p) end",
            "do local boards = { copy(p), p } boards[1]:set(1, 1, 'x') move(boards[@ % 2 + 1]) show(boards[2].rows) end",
        ],
    },
    Shape {
        start: "shape = 'graph'\npieces = 'xo'\nlocal record",
        parameters: "p",
        positions: ["DhC", "@", "Bw:x.o", "3x3"],
        values: GRAPH_VALUES,
        statements: GRAPH_STATEMENTS,
    },
    Shape {
        start: "shape = 'digraph'\npieces = 'xo'\nlocal record",
        parameters: "p",
        positions: ["&DI?AO?", "@", "&BP_:x.o", "2x2"],
        values: GRAPH_VALUES,
        statements: GRAPH_STATEMENTS,
    },
];

const GRAPH_VALUES: &[(Kind, &str)] = &[
    (Integer, "p.vertices"),
    (Integer, "p:degree(@ % 6)"),
    (Boolean, "p:has(@ % 6)"),
    (Boolean, "p:adjacent(@ % 4, @ % 4)"),
    (Text, "p:get(@ % 4)"),
];
const GRAPH_STATEMENTS: &[&str] = &[
    "do local q = copy(p) for u in q:neighbours(@ % 4) do q:remove_vertex(u) show(q:degree(1)) end move(q) end",
    "do local q = copy(p) q:remove_edge(1, @ % p.vertices + 1) q:set(p.vertices, 'x') split(q, p) end",
    "if p.vertices > 1 then local q = copy(p) q:add_edge(1, @ % (p.vertices - 1) + 2) move(q) end",
];

/// The `record` of boards and graphs, which makes an option for each bit of the number.
const RECORD_BY_BITS: &str = "record = function(n)
  for bit = 0, 62 do if n >> bit == 0 then break elseif n >> bit & 1 == 1 then split() else split(given) end end
  split(given, given)
end";

const HELPERS: &str = "local PRIMES, NAMED = { 2, 3, 5, 7, 11 }, { left = 1, right = -1, [0] = 4, [10] = 6, [2.5] = 7 }
local STEPS <const> = { { 0, 1 }, { 1, 0 }, { -1, 2, 3 } }
local THREE <const> = 3
local Object = { base = 5 }
function Object:add(n) return self.base + n end
function gcd(a, b) if b == 0 then return a, 0 end return gcd(b, a % b) end
local function total(first, ...)
  for _, n in ipairs({ ... }) do first = first + n end
  return first
end
local function show(n)
  if n ~= n then return record(1) end
  if n > 1e18 and n + 1 == n then return record(2) elseif n < -1e18 and n - 1 == n then return record(3) end
  record(n * 0 + math.maxinteger + 1 < 0 and 4 or 5)
  local bits = math.floor(n % 4096 * 16) ~ (math.tointeger(n) or 0)
  record(bits & math.maxinteger) record(bits >> 63)
end
local function show_text(text) show(#text) for i = 1, #text do show(text:byte(i)) end end
local function show_list(list) show(#list) for _, n in ipairs(list) do show(n) end end";

/// The patterns for expressions of each kind.
const VALUES: &[(Kind, &str)] = &[
    (Integer, "(@ + @)"),
    (Integer, "(@ - @)"),
    (Integer, "(@ * @)"),
    (Integer, "(- @)"),
    (Integer, "(~ @)"),
    (Integer, "(@ // (@ | 1))"),
    (Integer, "(@ % (@ | 1))"),
    (Integer, "(@ // 3)"),
    (Integer, "(@ % -5)"),
    (Integer, "(@ % 8)"),
    (Integer, "(@ & @)"),
    (Integer, "(@ ~ @)"),
    (Integer, "(@ << @)"),
    (Integer, "(@ >> @)"),
    (Integer, "(1 << @ % 70)"),
    (Integer, "math.abs(@)"),
    (Integer, "math.min(@, @)"),
    (Integer, "math.max(@, @, @)"),
    (Integer, "math.fmod(@, @ | 1)"),
    (Integer, "math.floor(@ % 99 / 4)"),
    (Integer, "math.ceil(@ % 99 / -4)"),
    (Integer, "math.floor(math.sqrt(@ & 1023))"),
    (Integer, "(math.tointeger($n) or 0)"),
    (Integer, "math.max(0, table.unpack($f))"),
    (Integer, "(2 ^ (@ & 7) | 0)"),
    (Integer, "#$f"),
    (Integer, "#$t"),
    (Integer, "#$s"),
    (Integer, "($f[@ % 5] or -1)"),
    (Integer, "($m[$k] or 9)"),
    (Integer, "($b and @ or @)"),
    (Integer, "$c(@, @)"),
    (Integer, "(gcd(@ & 255, @ & 255))"),
    (Integer, "total(@, table.unpack($f))"),
    (Integer, "total(@, @, @)"),
    (Integer, "Object:add(@)"),
    (Integer, "NAMED[player]"),
    (Integer, "THREE"),
    (Integer, "(table.remove($l) or 0)"),
    (Integer, "($t:find($t, 1, true) or 0)"),
    (Integer, "assert(@)"),
    (Integer, "({ $c(@, @) })[2]"),
    (Integer, "({ a = @, b = @ }).b"),
    (Number, "@"),
    (Number, "($n + $n)"),
    (Number, "($n - $n)"),
    (Number, "($n * $n)"),
    (Number, "($n / $n)"),
    (Number, "(- $n)"),
    (Number, "($n // 2.5)"),
    (Number, "($n % -1.5)"),
    (Number, "($n // $n)"),
    (Number, "($n % $n)"),
    (Number, "($n ^ 2)"),
    (Number, "(2 ^ $n)"),
    (Number, "math.abs($n)"),
    (Number, "math.min($n, $n)"),
    (Number, "math.max($n, $n)"),
    (Number, "math.sqrt($n)"),
    (Number, "math.fmod($n, 2.5)"),
    (Number, "math.log($n, 2)"),
    (Number, "math.log($n)"),
    (Number, "($b and $n or $n)"),
    (Number, "({ $n, $n })[@ % 2 + 1]"),
    (Boolean, "($n < $n)"),
    (Boolean, "($n <= $n)"),
    (Boolean, "(@ > @)"),
    (Boolean, "(@ >= $n)"),
    (Boolean, "($n == $n)"),
    (Boolean, "(@ ~= @)"),
    (Boolean, "($a == $a)"),
    (Boolean, "($t < $t)"),
    (Boolean, "($t == $t)"),
    (Boolean, "(not $a)"),
    (Boolean, "($b and $b)"),
    (Boolean, "($b or $b)"),
    (Boolean, "(player == 'left')"),
    (Boolean, "(next($m) == nil)"),
    (Boolean, "math.ult(@, @)"),
    (Boolean, "($f[@ % 4] == nil)"),
    (Text, "($t .. @ % 10)"),
    (Text, "$t:sub(@ % 5 - 2, @ % 5 - 2)"),
    (Text, "$t:sub(@)"),
    (Text, "$t:upper()"),
    (Text, "string.lower($t)"),
    (Text, "tostring(@)"),
    (Text, "table.concat($f, ',')"),
    (Text, "player"),
    (List, "{ @, @, @ }"),
    (List, "{ table.unpack($f) }"),
    (List, "{ @, table.unpack($f, 2) }"),
    (List, "copy($f)"),
    (List, "{ @, $c(@, @) }"),
    (FixedList, "$l"),
    (FixedList, "PRIMES"),
    (FixedList, "($s[@ % 3 + 1] or PRIMES)"),
    (FixedList, "STEPS[@ % 3 + 1]"),
    (Lists, "{ $l, $l }"),
    (Map, "{ [$k] = @, [$k] = @ }"),
    (Map, "{ @, nil, @ }"),
    (Map, "$l"),
    (Function, "($b and $c or $c)"),
    (Function, "gcd"),
];

/// The expressions of each kind that have no others within them.
const SIMPLE: &[(Kind, &[&str])] = &[
    (
        Integer,
        &[
            "0",
            "1",
            "2",
            "3",
            "5",
            "-1",
            "-7",
            "63",
            "64",
            "0x7f",
            "math.maxinteger",
            "math.mininteger",
        ],
    ),
    (
        Number,
        &[
            "0.5",
            "-2.25",
            "3.0",
            "0.0",
            "-0.0",
            "1e15",
            "2^53",
            "2^63",
            "math.huge",
            "7",
            "9007199254740993",
        ],
    ),
    (Boolean, &["true", "false"]),
    (Text, &["'x'", "'o'", "''", "'left'", "\"a\\tb\"", "[[.]]"]),
    (List, &["{}", "{ 3, 1, 2 }", "{ 4, 4, 0, 9, 2, 6, 1, 8, 8, 3, 5, 7, 2, 0, 1 }"]),
    (FixedList, &["PRIMES"]),
    (Lists, &["{}", "{ {}, { 1 } }"]),
    (Map, &["{}", "{ x = 1, [0] = 2, [3] = 4, [true] = 5 }"]),
    (Function, &["(function(a, b) return b, a end)"]),
];

const STATEMENTS: &[&str] = &[
    "show(@)",
    "show(@)",
    "show($n)",
    "show($n)",
    "show($b and 1 or 0)",
    "show_text($t)",
    "show_list($f)",
    "show($a and 1 or 0)",
    "table.insert($l, @)",
    "table.insert($l, 1, @)",
    "do local l = $l table.insert(l, @ % (#l + 1) + 1, @) show_list(l) end",
    "do local l = $l if #l > 0 then show(table.remove(l, @ % #l + 1)) end show_list(l) end",
    "do local l = $l l[#l + 1] = @ l[1], l[#l] = l[#l], l[1] show_list(l) end",
    "do local l = $l l[#l] = nil show_list(l) end",
    "do local l = $l table.sort(l) show_list(l) end",
    "do local l = $l table.sort(l, function(a, b) return a % 3 > b % 3 end) show_list(l) end",
    "do local m = $m m[$k] = @ m[$k] = nil m[2], m[1] = @, @ for _, n in pairs(m) do show(n) m[$k] = nil end end",
    "do local m = {} for i = 20, 1, -1 do m[i] = i end m[@ % 25] = nil for i, n in ipairs(m) do show(n) end end",
    "table.insert($s, $l)",
    "do local a, b, c = table.unpack($f) show(a or 0) show(c or b or 1) end",
    "do local a, b, c = $c(@, @) show(b) show(c or 0) end",
    "for _, l in ipairs($s) do show_list(l) end",
];

struct Writer {
    dice: Dice,
    shape: &'static Shape,
    /// The variables in scope, and whether each may be assigned to.
    variables: Vec<(String, Kind, bool)>,
    /// How many names have been made up.
    names: usize,
    lines: Vec<String>,
}

impl Writer {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        *self.dice.pick(items).unwrap()
    }

    fn variable(&mut self, kind: Kind, must_be_assignable: bool) -> Option<String> {
        let fits = |it: &&(String, Kind, bool)| it.1 == kind && (it.2 || !must_be_assignable);
        let names = Vec::from_iter(self.variables.iter().filter(fits).map(|it| it.0.clone()));
        self.dice.pick(&names).cloned()
    }

    fn value(&mut self, mut kind: Kind, depth: usize) -> String {
        if self.dice.one_in(600) {
            kind = self.pick(&KINDS);
        }
        if depth > 0 && !self.dice.one_in(4) {
            // The shape's own patterns are listed twice, to make them likelier.
            let all = VALUES.iter().chain(self.shape.values).chain(self.shape.values);
            let patterns = Vec::from_iter(all.filter(|it| it.0 == kind).map(|it| it.1));
            let pattern = self.pick(&patterns);
            return self.fill(pattern, depth - 1);
        }
        match self.variable(kind, false).filter(|_| !self.dice.one_in(3)) {
            Some(variable) => variable,
            None => self.pick(SIMPLE.iter().find(|it| it.0 == kind).unwrap().1).to_owned(),
        }
    }

    /// Replaces each placeholder in a pattern by a random expression.
    fn fill(&mut self, pattern: &str, depth: usize) -> String {
        let mut text = String::new();
        let mut characters = pattern.chars();
        while let Some(character) = characters.next() {
            let kind = match character {
                '@' => Integer,
                '$' => match characters.next().unwrap() {
                    'n' => Number,
                    'b' => Boolean,
                    't' => Text,
                    'l' => List,
                    'f' => FixedList,
                    's' => Lists,
                    'm' => Map,
                    'c' => Function,
                    'k' => self.pick(&[Integer, Integer, Text, Boolean, Number]),
                    _ => self.pick(&KINDS),
                },
                _ => {
                    text.push(character);
                    continue;
                }
            };
            let value = self.value(kind, depth);
            // A name needs no brackets, and Lua treats it differently without them.
            let is_name =
                value.chars().all(|c| c.is_ascii_alphanumeric()) && value.starts_with('v');
            text += &if is_name { value } else { format!("({value})") };
        }
        text
    }

    fn line(&mut self, pattern: &str) {
        let line = self.fill(pattern, 2);
        self.lines.push(line + ";");
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    /// Writes a line that opens a block, some statements in which these variables are known too, and
    /// a line that closes it.
    fn block(
        &mut self,
        opening: &str,
        variables: &[(&str, Kind, bool)],
        closing: &str,
        depth: usize,
    ) {
        let opening = self.fill(opening, 1);
        self.lines.push(opening);
        let outer = self.variables.len();
        self.variables.extend(
            variables
                .iter()
                .map(|&(name, kind, is_assignable)| (name.to_owned(), kind, is_assignable)),
        );
        for _ in 0..1 + self.dice.below(3) {
            self.statement(depth - 1);
        }
        self.variables.truncate(outer + variables.len());
        let closing = self.fill(closing, 1);
        self.lines.push(closing);
        self.variables.truncate(outer);
    }

    fn statement(&mut self, depth: usize) {
        let kind = self.pick(&KINDS);
        let [a, b, c] = [(); 3].map(|()| self.name());
        match self.dice.below(if depth == 0 { 10 } else { 21 }) {
            0..4 => {
                let pattern = self.pick(STATEMENTS);
                self.line(pattern);
            }
            4 => {
                let pattern = self.pick(self.shape.statements);
                self.line(pattern);
            }
            5..8 => {
                let value = self.value(kind, 2);
                self.lines.push(format!("local {a} = {value};"));
                self.variables.push((a, kind, true));
            }
            8 | 9 => {
                let kind = self.pick(&[Integer, Integer, Number, Boolean, FixedList, Map]);
                if let Some((first, second)) =
                    self.variable(kind, true).zip(self.variable(Integer, true))
                {
                    let value = self.value(kind, 2);
                    let other = self.value(Integer, 1);
                    self.lines.push(format!("{first}, {second} = {value}, {other};"));
                }
            }
            10 => self.block("if $b then", &[], "elseif $a then show(@) else show($n) end", depth),
            11 => self.block("if $b and not ($b or $b) then", &[], "end", depth),
            12 => {
                let bounds = self.pick(&[
                    "1, @ % 4",
                    "@ % 4, 0, -1",
                    "-3, 3, @ % 3 + 2",
                    "5, @ % 5, -2",
                    "1, @ % 7 / 2",
                    "math.maxinteger - 1, math.huge",
                ]);
                self.block(
                    &format!("for {a} = {bounds} do"),
                    &[(&a, Integer, true)],
                    "if $b then break end end",
                    depth,
                );
            }
            13 => {
                let bounds = self.pick(&["0.5, 2", "1, 0, -0.5", "($b and 1 or 1.0), 2"]);
                self.block(&format!("for {a} = {bounds} do"), &[(&a, Number, true)], "end", depth);
            }
            14 => {
                let opening = format!(
                    "local {a} = 0 while {a} < @ % 4 do {a} = {a} + 1 if $b then goto {b} end do"
                );
                self.block(&opening, &[(&a, Integer, false)], &format!("end ::{b}:: end"), depth);
            }
            15 => {
                let opening = format!("local {a} = 0 repeat {a} = {a} + 1 local {b} = {a} > 2");
                self.block(&opening, &[(&a, Integer, false)], &format!("until {b} or $b;"), depth);
            }
            16 => {
                let opening = format!("for {a}, {b} in ipairs($f) do if {a} > 3 then break end");
                self.block(&opening, &[(&a, Integer, true), (&b, Integer, true)], "end", depth);
            }
            17 => {
                let opening = format!("local {c} = {{}} for {a} = 1, 2 do {c}[{a}] = function()");
                self.block(
                    &opening,
                    &[(&a, Integer, true)],
                    &format!("return {a} end end show({c}[1]() + {c}[2]());"),
                    depth,
                );
            }
            18 => {
                let opening = format!(
                    "local function {c}({a}, {b}) if {a} & 3 > 0 then {c}({a} - 1, {b}) end"
                );
                self.block(
                    &opening,
                    &[(&a, Integer, false), (&b, Integer, true)],
                    "return @, @ end",
                    depth,
                );
                self.line(&format!("show({c}(@, @))"));
            }
            _ => {
                let opening = format!("local function {c}({a}, {b})");
                let closing = "if $b then return @, @, @ end return @, @ end";
                self.block(&opening, &[(&a, Integer, true), (&b, Integer, true)], closing, depth);
                self.variables.push((c, Function, false));
            }
        }
    }
}

pub fn random_program(seed: u64) -> Program {
    let mut dice = Dice::new(&[seed]);
    // The first shape, tuples, is four times as likely as each of the others.
    let shape = &SHAPES[dice.below(SHAPES.len() + 3).saturating_sub(3)];
    let mut writer = Writer { dice, shape, variables: Vec::new(), names: 0, lines: Vec::new() };
    for _ in 0..3 + writer.dice.below(8) {
        writer.statement(2);
    }
    let body = writer.lines.join("\n");
    let Shape { start, parameters, positions, .. } = *shape;
    // A board or a graph can be recorded only where the position is known.
    let text = match start.strip_suffix("local record") {
        Some(start) => {
            let (constants, shows) =
                HELPERS.split_at(HELPERS.find("local function show(").unwrap());
            let record = RECORD_BY_BITS.replace("given", "p");
            format!(
                "{start}{constants}function moves(p, player)\nlocal {record}\n{shows}\n{body}\nend"
            )
        }
        None => format!("{start}\n{HELPERS}\nfunction moves({parameters}, player)\n{body}\nend"),
    };
    Program { text, positions }
}
