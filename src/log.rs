//! Messages on standard error, and a progress bar that stays below them.

use std::{
    collections::HashSet,
    fmt,
    io::{IsTerminal, Write},
    sync::LazyLock,
    time::{Duration, Instant, SystemTime},
};

use gamesweep_coordinator::Activity;
use gamesweep_schemas::{FirstMove, SearchProgress, SlowRow, counted, grouped, shortened};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields, format::Writer};

/// How often a log gets a line of progress.
const LINE_INTERVAL: Duration = Duration::from_secs(5);

const LONGEST_NAME: usize = 120;
/// How many slow rows are listed with a run's progress.
const SLOW_SHOWN: usize = 3;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Prints a line. A closed standard error must not end a run.
pub fn line(text: &str) {
    BARS.suspend(|| _ = writeln!(std::io::stderr(), "{text}"));
}

struct AboveBars;

impl Write for AboveBars {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        line(String::from_utf8_lossy(bytes).trim_end());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Formats an event as its message alone on a terminal, and with the time before it in a log.
struct Plain;

impl<S, N> FormatEvent<S, N> for Plain
where
    S: Subscriber + for<'a> tracing_subscriber::registry::LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut out: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        if !std::io::stderr().is_terminal() {
            write!(out, "{} ", humantime::format_rfc3339_seconds(SystemTime::now()))?;
        }
        if *event.metadata().level() <= Level::WARN {
            write!(out, "warning: ")?;
        }
        context.format_fields(out, event)
    }
}

pub fn start() {
    // A program that has its own subscriber keeps it.
    let _ = tracing_subscriber::fmt()
        .with_max_level(Level::INFO)
        .event_format(Plain)
        .with_writer(|| AboveBars)
        .try_init();
}

/// Describes a run's speed, as in `12 units/s, 3,400 rows/s, about 1m 5s left`.
pub fn rates(units_per_second: f64, rows_per_second: f64, seconds_left: Option<u64>) -> String {
    let left = seconds_left.map_or("time left unknown".to_owned(), |seconds| {
        let rounded = if seconds > 3600 { seconds / 60 * 60 } else { seconds };
        format!("about {} left", humantime::format_duration(Duration::from_secs(rounded)))
    });
    format!("{units_per_second:.1} units/s, {} rows/s, {left}", grouped(rows_per_second as u64))
}

/// Describes a slow row, as in `boards: "..|.." has taken 1m 5s, 3,400 subpositions visited`.
pub fn slow_row(SlowRow { step, name, seconds, subpositions, search }: &SlowRow) -> String {
    let time = humantime::format_duration(Duration::from_secs(*seconds));
    let work = match search {
        Some(search) => search_so_far(search),
        None => format!("{} visited", counted(*subpositions, "subposition")),
    };
    format!("{step}: \"{}\" has taken {time}, {work}", shown(name))
}

/// A position or a sum, fit for one line.
fn shown(text: &str) -> String {
    shortened(text, LONGEST_NAME).replace(char::is_control, " ")
}

/// Describes a search, as in `9,000 nodes at 450 a second; Left starts: 3 of 14 first moves settled`.
fn search_so_far(search: &SearchProgress) -> String {
    let SearchProgress { nodes, nodes_per_second, question, first_moves } = search;
    let mut text =
        format!("{} at {} a second", counted(*nodes, "node"), grouped(*nodes_per_second));
    if !first_moves.is_empty() {
        let settled = first_moves.iter().filter(|it| it.wins.is_some()).count();
        let all = counted(first_moves.len() as u64, "first move");
        text += &format!("; {}: {settled} of {all} settled", shown(question));
    }
    text
}

/// A line for each first move of a search that is settled.
pub fn settled_moves(search: &SearchProgress) -> impl Iterator<Item = String> {
    search.first_moves.iter().filter_map(|FirstMove { leaves, wins }| {
        let result = if (*wins)? { "wins" } else { "loses" };
        Some(format!("{}: the move to {} {result}", shown(&search.question), shown(leaves)))
    })
}

/// The progress of one search: a line that changes on a terminal, and plain lines in a log.
#[derive(Default)]
pub struct SearchLog {
    bar: Option<ProgressBar>,
    /// How long the search had taken at the last plain line.
    last_line: Duration,
    /// The lines about first moves that have been logged already.
    logged: HashSet<String>,
}

impl SearchLog {
    pub fn show(&mut self, search: &SearchProgress, elapsed: Duration) {
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{wide_msg}");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_spinner());
            BARS.add(
                ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear),
            )
        });
        bar.set_message(search_so_far(search));
        if elapsed < self.last_line + LINE_INTERVAL {
            return;
        }
        self.last_line = elapsed;
        for line in settled_moves(search).filter(|line| self.logged.insert(line.clone())) {
            tracing::info!("{line}");
        }
        if bar.is_hidden() {
            tracing::info!("{}", search_so_far(search));
        }
    }
}

/// A bar on a terminal, and plain lines now and then in a log.
pub struct Progress {
    bar: ProgressBar,
    last_line: Instant,
}

impl Progress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:24} {wide_msg}{prefix}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Self { bar: BARS.add(ProgressBar::new(1).with_style(style)), last_line: Instant::now() }
    }

    pub fn show(&mut self, activity: &Activity) {
        let done = grouped(activity.units_done);
        let units = counted(activity.units, "unit");
        let rates =
            rates(activity.units_per_second, activity.rows_per_second, activity.seconds_left);
        let steps = activity.steps.join(", ");
        let steps = if steps.is_empty() { "waiting for workers" } else { &steps };
        let text = format!("{done} of {units}, {rates} ({steps})");
        let slow =
            activity.slow.iter().take(SLOW_SHOWN).map(|row| format!("\n  {}", slow_row(row)));
        let slow = String::from_iter(slow);
        if !self.bar.is_hidden() {
            self.bar.set_prefix(slow);
            self.bar.set_length(activity.units);
            self.bar.set_position(activity.units_done);
            self.bar.set_message(text);
        } else if self.last_line.elapsed() >= LINE_INTERVAL {
            self.last_line = Instant::now();
            tracing::info!("{text}{slow}");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
