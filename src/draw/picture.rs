//! Shapes on a page. Lengths are in points, and `y` goes down.

use minijinja::HtmlEscape;

pub type Point = [f64; 2];

#[derive(Clone, Copy)]
pub enum Colour {
    Black,
    Grey,
    Faint,
    White,
    Left,
    Right,
    Either,
}

impl Colour {
    fn rgb(self) -> [u8; 3] {
        match self {
            Self::Black => [34, 34, 34],
            Self::Grey => [120, 120, 120],
            Self::Faint => [215, 215, 215],
            Self::White => [255, 255, 255],
            Self::Left => [31, 95, 191],
            Self::Right => [200, 50, 40],
            Self::Either => [50, 150, 80],
        }
    }

    fn svg(self) -> String {
        let [red, green, blue] = self.rgb();
        format!("#{red:02x}{green:02x}{blue:02x}")
    }

    fn tikz(self) -> String {
        let [red, green, blue] = self.rgb();
        format!("{{rgb,255:red,{red};green,{green};blue,{blue}}}")
    }
}

#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
}

pub enum Shape {
    /// A line through some points, with its colour and its width.
    Line(Vec<Point>, Colour, f64),
    /// A filled and outlined square, given by its top left corner and its side.
    Square(Point, f64, Colour),
    /// A filled and outlined disc, given by its centre and its radius.
    Disc(Point, f64, Colour),
    /// Text that is centred vertically on a point.
    Text(Point, Anchor, String),
}

pub struct Picture {
    pub size: Point,
    /// The shapes, each after the offset that it is drawn at.
    shapes: Vec<(Point, Shape)>,
}

/// Text that LaTeX prints as it is, with no package.
pub fn latex_text(text: &str) -> String {
    let escaped = |c: char| match c {
        '{' | '}' | '#' | '$' | '%' | '&' | '_' => format!("\\{c}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '|' => "\\textbar{}".to_owned(),
        '<' => "\\textless{}".to_owned(),
        '>' => "\\textgreater{}".to_owned(),
        // After `\\`, LaTeX looks for `[` and `*`; and hyphens and backquotes make ligatures.
        '[' | ']' | '*' | '-' | '`' => format!("{{{c}}}"),
        _ if c.is_control() => " ".to_owned(),
        _ => symbol_name(c).map_or_else(|| c.to_string(), |name| format!("${name}$")),
    };
    text.chars().map(escaped).collect()
}

/// The symbols that pdfLaTeX knows only in mathematics.
fn symbol_name(c: char) -> Option<&'static str> {
    Some(match c {
        '↑' => r"\uparrow",
        '↓' => r"\downarrow",
        '⇑' => r"\Uparrow",
        '⇓' => r"\Downarrow",
        '∗' => r"\ast",
        '−' => r"-",
        '‖' => r"\|",
        '≤' => r"\leq",
        '≥' => r"\geq",
        '≠' => r"\neq",
        '≈' => r"\approx",
        '∞' => r"\infty",
        '∈' => r"\in",
        'α' => r"\alpha",
        'β' => r"\beta",
        'γ' => r"\gamma",
        'δ' => r"\delta",
        'ε' => r"\varepsilon",
        'ζ' => r"\zeta",
        'η' => r"\eta",
        'θ' => r"\theta",
        'ι' => r"\iota",
        'κ' => r"\kappa",
        'λ' => r"\lambda",
        'μ' => r"\mu",
        'ν' => r"\nu",
        'ξ' => r"\xi",
        'π' => r"\pi",
        'ρ' => r"\rho",
        'σ' => r"\sigma",
        'τ' => r"\tau",
        'υ' => r"\upsilon",
        'φ' => r"\varphi",
        'χ' => r"\chi",
        'ψ' => r"\psi",
        'ω' => r"\omega",
        'Γ' => r"\Gamma",
        'Δ' => r"\Delta",
        'Θ' => r"\Theta",
        'Λ' => r"\Lambda",
        'Ξ' => r"\Xi",
        'Π' => r"\Pi",
        'Σ' => r"\Sigma",
        'Φ' => r"\Phi",
        'Ψ' => r"\Psi",
        'Ω' => r"\Omega",
        _ => return None,
    })
}

impl Picture {
    pub fn new(size: Point) -> Self {
        Self { size, shapes: Vec::new() }
    }

    pub fn add(&mut self, shape: Shape) {
        self.shapes.push(([0.0; 2], shape));
    }

    /// This picture with another to its right, both centred on one line.
    pub fn beside(self, other: Self) -> Self {
        let size = [self.size[0] + other.size[0], self.size[1].max(other.size[1])];
        let placed = |picture: Self, right: f64| {
            let down = (size[1] - picture.size[1]) / 2.0;
            picture.shapes.into_iter().map(move |([x, y], shape)| ([x + right, y + down], shape))
        };
        let right = self.size[0];
        Self { size, shapes: placed(self, 0.0).chain(placed(other, right)).collect() }
    }

    pub fn svg(&self) -> String {
        let element = |([right, down], shape): &(Point, Shape)| {
            let at = |x: &str, y: &str, point: &Point| {
                format!(r#"{x}="{:.1}" {y}="{:.1}""#, point[0] + right, point[1] + down)
            };
            let filled = |colour: &Colour| {
                format!(r#"fill="{}" stroke="{}""#, colour.svg(), Colour::Grey.svg())
            };
            match shape {
                Shape::Line(points, colour, width) => {
                    let moved = |[x, y]: &Point| format!("{:.1},{:.1}", x + right, y + down);
                    let points = Vec::from_iter(points.iter().map(moved)).join(" ");
                    format!(
                        r#"<polyline points="{points}" fill="none" stroke="{}" stroke-width="{width}"/>"#,
                        colour.svg()
                    )
                }
                Shape::Square(corner, side, colour) => {
                    let corner = at("x", "y", corner);
                    let fill = filled(colour);
                    format!(r#"<rect {corner} width="{side:.1}" height="{side:.1}" {fill}/>"#)
                }
                Shape::Disc(centre, radius, colour) => {
                    let centre = at("cx", "cy", centre);
                    format!(r#"<circle {centre} r="{radius:.1}" {}/>"#, filled(colour))
                }
                Shape::Text(point, anchor, text) => {
                    let anchor = match anchor {
                        Anchor::Start => "start",
                        Anchor::Middle => "middle",
                    };
                    format!(
                        r#"<text {} dy="0.35em" text-anchor="{anchor}">{}</text>"#,
                        at("x", "y", point),
                        HtmlEscape(text).to_string().replace("&#x2f;", "/")
                    )
                }
            }
        };
        let [width, height] = self.size.map(f64::ceil);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
             font-family=\"sans-serif\" font-size=\"11\">\n{}\n</svg>",
            Vec::from_iter(self.shapes.iter().map(element)).join("\n")
        )
    }

    pub fn tikz(&self) -> String {
        let command = |([right, down], shape): &(Point, Shape)| {
            let at = |point: &Point| format!("({:.1},{:.1})", point[0] + right, point[1] + down);
            let filled = |colour: &Colour| {
                format!("\\filldraw[fill={}, draw={}]", colour.tikz(), Colour::Grey.tikz())
            };
            match shape {
                Shape::Line(points, colour, width) => {
                    let path = Vec::from_iter(points.iter().map(at)).join(" -- ");
                    format!(
                        "\\draw[color={}, line width={:.1}pt] {path};",
                        colour.tikz(),
                        width * 0.7
                    )
                }
                Shape::Square(corner, side, colour) => {
                    format!("{} {} rectangle +({side:.1},{side:.1});", filled(colour), at(corner))
                }
                Shape::Disc(centre, radius, colour) => {
                    format!("{} {} circle[radius={radius:.1}pt];", filled(colour), at(centre))
                }
                Shape::Text(point, anchor, text) => {
                    let anchor = match anchor {
                        Anchor::Start => "west",
                        Anchor::Middle => "center",
                    };
                    let text = latex_text(text);
                    format!("\\node[anchor={anchor}, inner sep=0] at {} {{{text}}};", at(point))
                }
            }
        };
        let commands = Vec::from_iter(self.shapes.iter().map(command)).join("\n");
        format!(
            "\\begin{{tikzpicture}}[x=1pt, y=-1pt, font=\\footnotesize]\n{commands}\n\\end{{tikzpicture}}"
        )
    }
}
