//! Printed values as LaTeX, in the style of *Winning Ways* and of Siegel's *Combinatorial Game
//! Theory*. The conversion works on the text, so the result always shows the form as it was
//! written.

/// Converts a printed value, or a sum of them, for LaTeX's mathematics mode with no package. Any
/// other text gives `None`.
pub fn typeset(text: &str) -> Option<String> {
    let mut typesetter = Typesetter { rest: text, latex: String::new() };
    let mut depth = 0usize;
    loop {
        depth += typesetter.openings();
        typesetter.literal()?;
        while typesetter.convert("}", r"\}") {
            depth = depth.checked_sub(1)?;
        }
        if typesetter.rest.is_empty() {
            return (depth == 0).then_some(typesetter.latex);
        }
        let goes_on = match depth {
            0 => typesetter.convert(" + ", "+") || typesetter.convert(" - ", "-"),
            _ => typesetter.convert(",", ",") || typesetter.bars(),
        };
        if !goes_on {
            return None;
        }
    }
}

/// Each method converts what it finds at the start of `rest`, and moves past it.
struct Typesetter<'a> {
    rest: &'a str,
    latex: String,
}

impl<'a> Typesetter<'a> {
    fn skip(&mut self, text: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(text) else { return false };
        self.rest = rest;
        true
    }

    fn convert(&mut self, text: &str, latex: &str) -> bool {
        let found = self.skip(text);
        if found {
            self.latex.push_str(latex);
        }
        found
    }

    fn digits(&mut self) -> Option<&'a str> {
        let rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = &self.rest[..self.rest.len() - rest.len()];
        self.rest = rest;
        (!digits.is_empty()).then_some(digits)
    }

    /// Converts any `+-` and `{`, and returns how many braces were opened.
    fn openings(&mut self) -> usize {
        let mut braces = 0;
        loop {
            self.convert("+-", r"{\pm}");
            if !self.convert("{", r"\{") {
                return braces;
            }
            braces += 1;
        }
    }

    fn bars(&mut self) -> bool {
        let mut count = 0;
        while self.skip("|") {
            count += 1;
        }
        match count {
            0 => return false,
            1 => self.latex.push_str(r"\mid "),
            // Close together, as in `\|`, so that they read as one sign.
            _ => self.latex += &format!(r"\mathrel{{{}}}", vec!["|"; count].join(r"\mkern-1.5mu")),
        }
        true
    }

    /// Converts a number, and then a tiny or else ups and a star. Any may be absent, but not all.
    fn literal(&mut self) -> Option<()> {
        let start = self.latex.len();
        if self.rest.starts_with(|c: char| c == '-' || c.is_ascii_digit()) {
            let number = self.number(|over, under| format!(r"\frac{{{over}}}{{{under}}}"))?;
            self.latex += &number;
        }
        if self.convert("Tiny(", "{+}") || self.convert("Miny(", "{-}") {
            let threat = self.number(|over, under| format!("{over}/{under}"))?;
            self.latex += &format!("_{{{threat}}}");
            return self.skip(")").then_some(());
        }
        self.ups()?;
        if self.convert("*", r"{\ast}") {
            let nimber = self.digits();
            self.latex.extend(nimber);
        }
        (self.latex.len() > start).then_some(())
    }

    fn number(&mut self, fraction: fn(&str, &str) -> String) -> Option<String> {
        let sign = if self.skip("-") { "-" } else { "" };
        let numerator = self.digits()?;
        let size =
            if self.skip("/") { fraction(numerator, self.digits()?) } else { numerator.to_owned() };
        Some(format!("{sign}{size}"))
    }

    fn ups(&mut self) -> Option<()> {
        if self.convert("^^", r"{\Uparrow}") || self.convert("vv", r"{\Downarrow}") {
            return Some(());
        }
        // The index of a power stands above an up, and below a down.
        let script = if self.convert("^", r"{\uparrow}") {
            '^'
        } else if self.convert("v", r"{\downarrow}") {
            '_'
        } else {
            return Some(());
        };
        let (index, close) = if self.skip("<") {
            (self.digits()?.to_owned(), ">")
        } else if self.skip("[") {
            (format!("[{}]", self.digits()?), "]")
        } else {
            let count = self.digits();
            self.latex.extend(count);
            return Some(());
        };
        self.latex += &format!("{script}{{{index}}}");
        self.skip(close).then_some(())
    }
}

#[cfg(test)]
mod tests {
    use super::typeset;

    #[test]
    fn values_are_set_as_in_a_journal() {
        for (text, latex) in [
            ("{2|-1/2}", r"\{2\mid -\frac{1}{2}\}"),
            ("1/2^*", r"\frac{1}{2}{\uparrow}{\ast}"),
            ("vv*2", r"{\Downarrow}{\ast}2"),
            ("-4^3", r"-4{\uparrow}3"),
            ("^<2>*", r"{\uparrow}^{2}{\ast}"),
            ("v[3]", r"{\downarrow}_{[3]}"),
            ("2Tiny(2)", "2{+}_{2}"),
            ("Miny(1/2)", "{-}_{1/2}"),
            ("+-{1,{2|0}}", r"{\pm}\{1,\{2\mid 0\}\}"),
            ("{2||1|0}", r"\{2\mathrel{|\mkern-1.5mu|}1\mid 0\}"),
            ("* + +-1", r"{\ast}+{\pm}1"),
        ] {
            assert_eq!(typeset(text).as_deref(), Some(latex));
        }
    }

    #[test]
    fn other_text_is_not_set() {
        for text in ["", "x.o", "1|2", "{1|0", "1}", "1/", "-", "+-", "^<2", "3-4-5", "value", "{}"]
        {
            assert_eq!(typeset(text), None, "{text}");
        }
    }
}
