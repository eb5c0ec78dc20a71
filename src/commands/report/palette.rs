//! The colours of an image, and what each stands for.

use crate::preview::fraction;

type Rgb = [u8; 3];

/// Every palette starts with these two colours.
pub const NO_ROW: u8 = 0;
pub const UNSOLVED: u8 = 1;
const FIRST_COLOURS: [(&str, Rgb); 2] =
    [("no row", [255, 255, 255]), ("unsolved, or none", [255, 0, 200])];

pub const OUTCOMES: [(&str, Rgb); 9] = [
    ("P", [20, 20, 20]),
    ("N", [228, 228, 228]),
    ("L", [31, 95, 191]),
    ("R", [200, 50, 40]),
    ("D", [240, 190, 40]),
    ("LD", [110, 170, 235]),
    ("DL", [40, 150, 140]),
    ("DR", [245, 140, 120]),
    ("RD", [140, 70, 20]),
];

/// Numbers are coloured along a line through these five colours of Matplotlib's map "viridis".
const SCALE: [Rgb; 5] = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
/// If there are more numbers than this, each colour stands for an interval.
const MOST_COLOURS: usize = 24;

pub struct Palette {
    /// The least number that has each colour, in ascending order, with its label.
    bands: Vec<(f64, String, Rgb)>,
    starts_with_p_positions: bool,
}

impl Palette {
    pub fn of_outcomes() -> Self {
        let band =
            |(place, (label, colour)): (u8, (&str, Rgb))| (place.into(), label.into(), colour);
        Self { bands: (0..).zip(OUTCOMES).map(band).collect(), starts_with_p_positions: true }
    }

    /// Colours the Grundy value 0 as a P-position, and all others as N-positions.
    pub fn of_zeros() -> Self {
        let mut palette = Self::of_outcomes();
        palette.bands.truncate(2);
        palette
    }

    pub fn colour_of(&self, number: f64) -> u8 {
        let band = self.bands.partition_point(|band| band.0 <= number).saturating_sub(1);
        (FIRST_COLOURS.len() + band) as u8
    }

    /// The colour of the P-positions, if it has one.
    pub fn p_positions(&self) -> Option<u8> {
        self.starts_with_p_positions.then_some(FIRST_COLOURS.len() as u8)
    }

    fn colours(&self) -> impl Iterator<Item = (&str, Rgb)> {
        FIRST_COLOURS.into_iter().chain(self.bands.iter().map(|band| (band.1.as_str(), band.2)))
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.colours().flat_map(|(_, colour)| colour).collect()
    }

    /// The label and the CSS colour of each colour that some pixel has.
    pub fn legend(&self, pixels: &[u8]) -> Vec<(String, String)> {
        let used = (0..).zip(self.colours()).filter(|(colour, _)| pixels.contains(colour));
        let entry = |(_, (label, [red, green, blue])): (u8, (&str, Rgb))| {
            (label.to_owned(), format!("#{red:02x}{green:02x}{blue:02x}"))
        };
        used.map(entry).collect()
    }
}

/// The numbers that an image is to show.
#[derive(Default)]
pub struct Numbers {
    /// The distinct numbers, in ascending order. It stops growing once it has more than
    /// [`MOST_COLOURS`].
    distinct: Vec<f64>,
    range: Option<(f64, f64)>,
    has_fractions: bool,
}

impl Numbers {
    pub fn add(&mut self, number: Option<f64>) {
        let Some(number) = number.filter(|number| number.is_finite()) else { return };
        let (least, greatest) = self.range.unwrap_or((number, number));
        self.range = Some((least.min(number), greatest.max(number)));
        self.has_fractions |= number.fract() != 0.0;
        if self.distinct.len() <= MOST_COLOURS
            && let Err(place) = self.distinct.binary_search_by(|known| known.total_cmp(&number))
        {
            self.distinct.insert(place, number);
        }
    }

    /// A palette for them, or `None` if there are none.
    pub fn palette(&self) -> Option<Palette> {
        let (least, greatest) = self.range?;
        let bands = if self.distinct.len() <= MOST_COLOURS {
            Vec::from_iter(self.distinct.iter().map(|&number| (number, fraction(number))))
        } else {
            self.intervals(least, greatest)
        };
        let last = (bands.len() - 1).max(1) as f64;
        let coloured = |(place, (least, label))| (least, label, on_scale(place as f64 / last));
        let bands = bands.into_iter().enumerate().map(coloured).collect();
        Some(Palette { bands, starts_with_p_positions: false })
    }

    /// Intervals of one width, which is a power of two. Each is given by its start and its label.
    fn intervals(&self, least: f64, greatest: f64) -> Vec<(f64, String)> {
        let width = ((greatest - least) / (MOST_COLOURS - 1) as f64).log2().ceil().exp2();
        let first = (least / width).floor() * width;
        let starts = (0..=MOST_COLOURS).map(|place| first + place as f64 * width);
        let label = |start: f64| {
            if self.has_fractions {
                format!("[{}, {})", fraction(start), fraction(start + width))
            } else {
                format!("{start} to {}", start + width - 1.0)
            }
        };
        starts.take_while(|&start| start <= greatest).map(|start| (start, label(start))).collect()
    }
}

/// The colour at some share of the way along the scale.
fn on_scale(share: f64) -> Rgb {
    let distance = share * (SCALE.len() - 1) as f64;
    let before = (distance as usize).min(SCALE.len() - 2);
    let past = distance - before as f64;
    [0, 1, 2].map(|channel| {
        let [from, to] = [before, before + 1].map(|stop| f64::from(SCALE[stop][channel]));
        (from + (to - from) * past).round() as u8
    })
}
