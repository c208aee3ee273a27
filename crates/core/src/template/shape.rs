//! Comparing templates: which is more specific, and which cannot be told apart.

use std::cmp::Reverse;
use std::fmt::Write;

use super::Template;
use super::pattern::Token;
use super::syntax::Form;
use crate::uri::escape::Unit;

/// How tightly one segment of a template holds, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Grip {
    Literal,
    /// `v{x}`, by the length of its literals.
    Mixed(Reverse<usize>),
    Variable,
    /// The template ends here, which beats going on with something optional.
    End,
    Optional,
    /// `{+x}` or `{/x*}`, by the length of the literals beside it.
    Spanning(Reverse<usize>),
}

/// Orders templates so that the more specific one comes first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Specificity {
    segments: Vec<Grip>,
    required_params: Reverse<usize>,
}

/// What one segment of a template is made of.
#[derive(Default)]
struct Segment {
    literal_length: usize,
    forms: Vec<Form>,
}

impl Segment {
    fn grip(&self) -> Grip {
        let literals = Reverse(self.literal_length);
        match self.forms.first() {
            None => Grip::Literal,
            _ if self.forms.iter().any(|form| form.spans_segments()) => Grip::Spanning(literals),
            Some(Form::Segment) => Grip::Optional,
            _ if self.literal_length > 0 => Grip::Mixed(literals),
            _ => Grip::Variable,
        }
    }
}

impl Template {
    fn path_segments(&self) -> Vec<Segment> {
        let (mut done, mut current) = (Vec::new(), Segment::default());
        for token in &self.path {
            match token {
                Token::Literal(units) => {
                    for unit in units {
                        match *unit {
                            Unit::SLASH => done.push(std::mem::take(&mut current)),
                            _ => current.literal_length += 1,
                        }
                    }
                }
                Token::Variable(variable) => {
                    if variable.form.lead() == Some(b'/') {
                        done.push(std::mem::take(&mut current));
                    }
                    current.forms.push(variable.form);
                }
            }
        }
        done.push(current);
        // Every path starts with a slash, before which there is nothing.
        done.split_off(1)
    }

    pub(crate) fn specificity(&self) -> Specificity {
        Specificity {
            segments: self.path_segments().iter().map(Segment::grip).chain([Grip::End]).collect(),
            required_params: Reverse(self.required_params.len()),
        }
    }

    /// The most segments that a matching URI has, if there is a most.
    pub(crate) fn depth(&self) -> Option<usize> {
        let segments = self.path_segments();
        let is_open = segments.iter().any(|segment| matches!(segment.grip(), Grip::Spanning(_)));
        (!is_open).then_some(segments.len())
    }

    /// The number of segments before the first one with a variable.
    pub(crate) fn fixed_depth(&self) -> usize {
        self.path_segments().iter().take_while(|segment| segment.forms.is_empty()).count()
    }

    /// Text that is equal for templates that no URI tells apart.
    pub fn shape(&self) -> String {
        let params = self.required_params.iter();
        let mut params: Vec<_> =
            params.map(|(name, value)| format!("{name}={}", outline(value))).collect();
        params.sort();
        format!("{}:{}?{}", self.scheme, outline(&self.path), params.join("&"))
    }
}

fn outline(tokens: &[Token]) -> String {
    let mut outline = String::new();
    for token in tokens {
        match token {
            Token::Literal(units) => {
                let _ = units.iter().try_for_each(|unit| write!(outline, "{}", unit.canonical()));
            }
            Token::Variable(variable) => outline.push_str(match variable.form {
                Form::Reserved => "**",
                Form::Segments => "/**",
                Form::Segment => "{/}",
                Form::Label => "{.}",
                _ => "*",
            }),
        }
    }
    outline
}
