//! Thermographs, with values increasing to the left, as is the custom.

use gamesweep_games::{Dyadic, Level};

use super::picture::{Anchor, Colour, Picture, Shape};

const WIDTH: f64 = 150.0;
const MAST: f64 = 28.0;
const MARGIN: f64 = 12.0;
/// About the width of a character, and the least distance between two lines of labels.
const LETTER: f64 = 6.5;
const LINE: f64 = 12.0;

fn to_f64(number: Dyadic) -> f64 {
    let (numerator, exponent) = number.parts();
    numerator as f64 / 2f64.powi(exponent as i32)
}

/// Draws a thermograph whose `levels` go from height 0 to the foot of the mast.
pub fn draw(levels: &[Level]) -> Picture {
    let ground = levels[0];
    let top = levels[levels.len() - 1];
    let label_width = |number: Dyadic| LETTER * number.to_string().len() as f64;
    let extent = to_f64(ground.left - ground.right).max(to_f64(top.height));
    let scale = if extent > 0.0 { WIDTH / extent } else { 0.0 };
    let left = MARGIN + label_width(ground.left).max(label_width(top.left)) / 2.0;
    let base = MARGIN + LINE + MAST + scale * to_f64(top.height);
    let at =
        |value, height| [left + scale * to_f64(ground.left - value), base - scale * to_f64(height)];
    let axis = at(ground.right, ground.height)[0] + MARGIN + label_width(ground.right) / 2.0;
    let widest = levels.iter().map(|level| label_width(level.height)).fold(0.0, f64::max);
    let mut picture = Picture::new([axis + widest + MARGIN, base + LINE + MARGIN]);
    let mut last_label = f64::NEG_INFINITY;
    for level in levels.iter().rev() {
        let [x, y] = at(level.left, level.height);
        let (start, colour) = if level.height == Dyadic::ZERO {
            (MARGIN / 2.0, Colour::Grey)
        } else {
            (x, Colour::Faint)
        };
        picture.add(Shape::Line(vec![[start, y], [axis, y]], colour, 1.0));
        if y - last_label >= LINE {
            last_label = y;
            picture.add(Shape::Text([axis + 4.0, y], Anchor::Start, level.height.to_string()));
        }
    }
    let left_wall = levels.iter().map(|level| at(level.left, level.height));
    let right_wall = levels.iter().map(|level| at(level.right, level.height));
    picture.add(Shape::Line(left_wall.collect(), Colour::Left, 2.0));
    picture.add(Shape::Line(right_wall.collect(), Colour::Right, 2.0));
    let [x, y] = at(top.left, top.height);
    picture.add(Shape::Line(vec![[x, y], [x, y - MAST]], Colour::Black, 2.0));
    if levels.len() > 1 {
        let above_mast = [x, y - MAST - LINE / 2.0 - 2.0];
        let below_right_stop = [at(ground.right, ground.height)[0], base + LINE];
        picture.add(Shape::Text(above_mast, Anchor::Middle, top.left.to_string()));
        picture.add(Shape::Text(below_right_stop, Anchor::Middle, ground.right.to_string()));
    }
    picture.add(Shape::Text([left, base + LINE], Anchor::Middle, ground.left.to_string()));
    picture
}
