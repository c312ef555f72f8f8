//! What an unquoted scalar means to kubectl, which follows YAML 1.1 as Go's library has it.

use serde_json::{Number, Value as Json};

/// `None` for text.
pub fn resolve(text: &str) -> Result<Option<Json>, &'static str> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Json::Null),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Some(true.into())
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Some(false.into())
        }
        _ if matches!(text, ".nan" | ".NaN" | ".NAN")
            || matches!(unsigned(text), ".inf" | ".Inf" | ".INF") =>
        {
            return Err("this is read as a number that JSON lacks; put it in quotes");
        }
        _ if text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => {
            let digits = text.replace('_', "");
            integer(&digits)
                .or_else(|| float(&digits))
                .map(Json::Number)
        }
        _ => None,
    })
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn integer(text: &str) -> Option<Number> {
    let (radix, digits) = match unsigned(text).split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if unsigned(text).starts_with('0') => (8, unsigned(text)),
        _ => (10, unsigned(text)),
    };
    let size = u64::from_str_radix(digits, radix).ok();
    let size = i128::from(size.filter(|_| !digits.starts_with('+'))?);
    Number::from_i128(if text.starts_with('-') { -size } else { size })
}

/// Go writes a whole number with no fraction, so the API server takes `1e3` for an integer.
fn float(text: &str) -> Option<Number> {
    let number: f64 = text.parse().ok()?;
    match number.fract() == 0.0 && number.abs() < i64::MAX as f64 {
        true => Some((number as i64).into()),
        false => Number::from_f64(number),
    }
}
