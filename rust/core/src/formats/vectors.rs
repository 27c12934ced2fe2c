//! SVM-light's notation for a vector: `index:value` pairs, separated by white space.

/// Replaces `entries` with those of `text`, by rising index. The error says what is wrong.
pub fn parse_vector(text: &str, entries: &mut Vec<(u32, f64)>) -> Result<(), String> {
    entries.clear();
    for pair in text.split_ascii_whitespace() {
        let parsed = pair.split_once(':').and_then(|(index, value)| {
            Some((index.parse::<u32>().ok()?, value.parse::<f64>().ok()?))
        });
        let shown = || pair.chars().take(40).collect::<String>();
        match parsed {
            Some(entry) if entry.1.is_finite() => entries.push(entry),
            Some(_) => return Err(format!("{:?} is NaN or infinite", shown())),
            None => {
                return Err(format!(
                    "expected index:value, such as 3:0.5, not {:?}",
                    shown()
                ));
            }
        }
    }
    entries.sort_unstable_by_key(|entry| entry.0);
    match entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(pair) => Err(format!("index {} occurs twice", pair[0].0)),
        None => Ok(()),
    }
}
