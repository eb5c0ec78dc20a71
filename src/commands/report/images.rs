//! A table over two axes as images: its outcomes, and its Grundy values, temperatures or scores.

use std::{collections::BTreeSet, fmt::Write, ops::ControlFlow};

use anyhow::Result;
use arrow_array::{Array, RecordBatch, cast::AsArray, types::Float64Type, types::Int64Type};
use base64::prelude::{BASE64_STANDARD, Engine};
use gamesweep_schemas::Type;
use serde::Serialize;

use super::{
    axes::Axis,
    palette::{NO_ROW, Numbers, OUTCOMES, Palette, UNSOLVED},
};
use crate::so_far::TableFiles;

/// A longer axis is cut short.
const LONGEST_SIDE: u64 = 4096;
/// A table with a shorter axis has no image.
const SHORTEST_SIDE: u64 = 8;
/// A table over three axes has images for this many values of the first.
const MOST_LAYERS: u64 = 4;
/// An image whose PNG would be larger shows less of its table.
const MOST_BYTES: usize = 4 << 20;
/// The longer side of an image on the page, and the least length of the other, in pixels.
const PAGE_SIDE: f64 = 440.0;
const LEAST_PAGE_SIDE: f64 = 110.0;
/// Lone cells vanish when an image is shrunk, so up to this many P-positions are also drawn as dots.
const MOST_DOTS: usize = 20_000;

#[derive(Clone, Copy, PartialEq)]
enum Quantity {
    Outcome,
    Grundy,
    /// The Grundy value, as read from the column `value`.
    Nimber,
    Temperature,
    LeftScore,
    RightScore,
}

impl Quantity {
    fn column(self) -> (&'static str, Type) {
        match self {
            Self::Outcome => ("outcome", Type::Text),
            Self::Grundy => ("grundy", Type::Integer),
            Self::Nimber => ("value", Type::Text),
            Self::Temperature => ("temperature", Type::Double),
            Self::LeftScore => ("left_score", Type::Integer),
            Self::RightScore => ("right_score", Type::Integer),
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::Outcome => "Outcomes",
            Self::Grundy | Self::Nimber => "Grundy values",
            Self::Temperature => "Temperatures",
            Self::LeftScore => "Scores when Left starts",
            Self::RightScore => "Scores when Right starts",
        }
    }

    /// The number that a text stands for, or `None` if it is no such quantity. The number of an
    /// outcome is its place in [`OUTCOMES`].
    fn number_in(self, text: &str) -> Option<f64> {
        match (self, text) {
            (Self::Outcome, _) => Some(OUTCOMES.iter().position(|it| it.0 == text)? as f64),
            (_, "0") => Some(0.0),
            (_, "*") => Some(1.0),
            _ => text.strip_prefix('*')?.parse::<u32>().ok().map(f64::from),
        }
    }
}

/// An image, as the page draws it. Lengths are in the page's pixels.
#[derive(Serialize)]
pub struct Image {
    title: String,
    is_cut: bool,
    /// A PNG in Base64, with a pixel for each cell.
    png: String,
    cells: [u64; 2],
    size: [f64; 2],
    /// The names of the axes across and up, and their ticks with the distance of each.
    names: [String; 2],
    ticks: [Vec<(i64, f64)>; 2],
    /// An SVG path through some cells' centres, in cells.
    dots: String,
    legend: Vec<(String, String)>,
}

/// The part of a table that one image shows.
struct Window<'a> {
    contents: &'a TableFiles,
    /// The axes across and up.
    axes: [Axis; 2],
    /// A third axis, and the value that it has throughout.
    layer: Option<(&'a Axis, i64)>,
    is_cut: bool,
}

/// The images of a table, if its rows are told apart by two or three axes.
pub fn of(contents: &TableFiles, axes: &[Axis]) -> Result<Vec<Image>> {
    let [first, second, rest @ ..] = axes else { return Ok(Vec::new()) };
    let mut images = Window::new(contents, [first, second], None).images()?;
    if images.is_empty()
        && let Some(third) = rest.first()
    {
        for value in first.least..=first.cut_to(MOST_LAYERS).greatest {
            images.extend(Window::new(contents, [second, third], Some((first, value))).images()?);
        }
    }
    Ok(images)
}

impl<'a> Window<'a> {
    fn new(contents: &'a TableFiles, axes: [&Axis; 2], layer: Option<(&'a Axis, i64)>) -> Self {
        let whole = Self { contents, axes: axes.map(Axis::clone), layer, is_cut: false };
        whole.cut_to(LONGEST_SIDE)
    }

    fn cut_to(&self, side: u64) -> Self {
        let is_cut = self.is_cut || self.axes.iter().any(|axis| axis.length() > side);
        Self { axes: self.axes.each_ref().map(|axis| axis.cut_to(side)), is_cut, ..*self }
    }

    fn sides(&self) -> [u64; 2] {
        self.axes.each_ref().map(Axis::length)
    }

    fn images(&self) -> Result<Vec<Image>> {
        let mut images = Vec::new();
        if self.sides().iter().all(|&side| side >= SHORTEST_SIDE) {
            for quantity in [Quantity::Outcome, Quantity::LeftScore, Quantity::RightScore] {
                images.extend(self.image(quantity)?);
            }
            for quantity in [Quantity::Grundy, Quantity::Nimber, Quantity::Temperature] {
                if let Some(image) = self.image(quantity)? {
                    // With no outcomes to show, the P-positions are those of Grundy value 0.
                    if images.is_empty() && quantity != Quantity::Temperature {
                        images.extend(self.draw(quantity, &Palette::of_zeros(), "P-positions")?);
                    }
                    images.push(image);
                    break;
                }
            }
        }
        Ok(images)
    }

    /// Calls `each` with the pixel and the number of every row in the window, until it returns false.
    /// The number is `None` for NULL. Returns true if the table has the quantity, every cell that is
    /// not NULL holds one, and `each` never returned false.
    fn each_cell(
        &self,
        quantity: Quantity,
        mut each: impl FnMut(usize, Option<f64>) -> bool,
    ) -> Result<bool> {
        let (name, kind) = quantity.column();
        let column = self.contents.find(name).filter(|&it| self.contents.columns[it].kind == kind);
        let Some(column) = column else { return Ok(false) };
        let axes = self.axes.iter().chain(self.layer.map(|layer| layer.0));
        let indices = BTreeSet::from_iter(axes.map(|axis| axis.index).chain([column]));
        let mut is_whole = true;
        self.contents.scan(&Vec::from_iter(indices), |batch| {
            let array = &batch[name];
            let integers = array.as_primitive_opt::<Int64Type>().map(|it| &it.values()[..]);
            let doubles = array.as_primitive_opt::<Float64Type>().map(|it| &it.values()[..]);
            let nulls = array.nulls();
            is_whole = self.each_pixel(batch, |row, pixel| {
                if nulls.is_some_and(|nulls| nulls.is_null(row)) {
                    return each(pixel, None);
                }
                let number = match (integers, doubles) {
                    (Some(integers), _) => Some(integers[row] as f64),
                    (_, Some(doubles)) => Some(doubles[row]),
                    _ => quantity.number_in(array.as_string::<i32>().value(row)),
                };
                number.is_some() && each(pixel, number)
            });
            if is_whole { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(is_whole)
    }

    /// Calls `each` with every row of a batch that is in the window, and with its pixel, until it
    /// returns false. Pixels run from the top left. Returns true if `each` always did.
    fn each_pixel(&self, batch: &RecordBatch, mut each: impl FnMut(usize, usize) -> bool) -> bool {
        let [across, up] = &self.axes;
        let [width, height] = self.sides().map(|side| side as usize);
        let [xs, ys] = [across, up].map(|axis| axis.numbers(batch));
        let layer = self.layer.map(|(axis, value)| (axis.numbers(batch), value));
        let has_nulls = xs.null_count() > 0 || ys.null_count() > 0;
        for (row, (&x, &y)) in xs.values().iter().zip(ys.values()).enumerate() {
            let is_in_layer = layer.is_none_or(|(numbers, value)| numbers.value(row) == value);
            if is_in_layer
                && !(has_nulls && (xs.is_null(row) || ys.is_null(row)))
                && let Some(x) = across.place_of(x)
                && let Some(y) = up.place_of(y)
                && !each(row, (height - 1 - y) * width + x)
            {
                return false;
            }
        }
        true
    }

    fn image(&self, quantity: Quantity) -> Result<Option<Image>> {
        let palette = if quantity == Quantity::Outcome {
            Some(Palette::of_outcomes())
        } else {
            let mut numbers = Numbers::default();
            let is_whole = self.each_cell(quantity, |_, number| {
                numbers.add(number);
                true
            })?;
            numbers.palette().filter(|_| is_whole)
        };
        palette.map_or(Ok(None), |palette| self.draw(quantity, &palette, quantity.title()))
    }

    /// Returns `None` if two rows have the same pixel, or if there is nothing to draw.
    fn draw(&self, quantity: Quantity, palette: &Palette, title: &str) -> Result<Option<Image>> {
        let [width, height] = self.sides();
        let mut pixels = vec![NO_ROW; (width * height) as usize];
        let is_whole = self.each_cell(quantity, |pixel, number| {
            let colour = number.map_or(UNSOLVED, |number| palette.colour_of(number));
            std::mem::replace(&mut pixels[pixel], colour) == NO_ROW
        })?;
        if !is_whole || pixels.iter().all(|&pixel| pixel == NO_ROW) {
            return Ok(None);
        }
        let png = encode(&pixels, self.sides(), palette)?;
        let longest = width.max(height);
        if png.len() > MOST_BYTES {
            return self.cut_to(longest.div_ceil(2)).draw(quantity, palette, title);
        }
        let size =
            self.sides().map(|it| (PAGE_SIDE * it as f64 / longest as f64).max(LEAST_PAGE_SIDE));
        let ticks = [0, 1].map(|direction| {
            let axis = &self.axes[direction];
            let cell = size[direction] / axis.length() as f64;
            let distance = |tick: i64| (tick.abs_diff(axis.least) as f64 + 0.5) * cell;
            axis.ticks().into_iter().map(|tick| (tick, distance(tick).round())).collect()
        });
        let dotted = palette.p_positions().filter(|_| longest as f64 > PAGE_SIDE);
        Ok(Some(Image {
            title: match self.layer {
                Some((axis, value)) => format!("{title}, for {} = {value}", axis.name),
                None => title.to_owned(),
            },
            is_cut: self.is_cut,
            png: BASE64_STANDARD.encode(png),
            cells: self.sides(),
            size: size.map(f64::round),
            names: self.axes.each_ref().map(|axis| axis.name.clone()),
            ticks,
            dots: dotted.map(|colour| dots(&pixels, width as usize, colour)).unwrap_or_default(),
            legend: palette.legend(&pixels),
        }))
    }
}

fn encode(pixels: &[u8], [width, height]: [u64; 2], palette: &Palette) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette.bytes());
    encoder.set_filter(png::Filter::NoFilter);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    writer.finish()?;
    Ok(bytes)
}

/// A dot on each pixel of one colour, or nothing if there are many.
fn dots(pixels: &[u8], width: usize, colour: u8) -> String {
    let places = || (0..pixels.len()).filter(|&place| pixels[place] == colour);
    let mut path = String::new();
    if places().nth(MOST_DOTS).is_none() {
        for place in places() {
            let _ = write!(path, "M{}.5 {}.5h0", place % width, place / width);
        }
    }
    path
}
