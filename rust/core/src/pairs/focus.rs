//! What an English question asks for, in the entity types of OntoNotes.

use super::text::{Linked, Role};

const PEOPLE: &str = "PERSON ORG NORP";
const TIMES: &str = "DATE TIME";
const PLACES: &str = "GPE LOC FAC";
const NUMBERS: &str = "CARDINAL QUANTITY MONEY PERCENT ORDINAL";
const DURATIONS: &str = "CARDINAL QUANTITY MONEY PERCENT ORDINAL DATE TIME";
/// The nouns after "what" or "which" that tell a type.
const NOUNS: [(&str, &str); 3] = [
    ("year date day month time century", TIMES),
    (
        "country city state county town continent place capital region",
        PLACES,
    ),
    (
        "population percent percentage number age size height price cost rate",
        NUMBERS,
    ),
];
/// Without a question mark, a later "who" or "where" begins a relative clause.
const MAX_OPENING_WORDS: usize = 2;

/// Marks the question word, and the answer's unlinked words of the type that it asks for.
pub(super) fn mark(question: &mut Linked, answer: &mut Linked) {
    let Some((asking, types)) = asked_for(question) else {
        return;
    };
    question.roles[asking] = Role::Focus;
    for word in answer.words() {
        if !answer.is_linked(word) && is_among(answer.sentence.entities[word], types) {
            answer.roles[word] = Role::Focus;
        }
    }
}

fn asked_for(question: &Linked) -> Option<(usize, &'static str)> {
    let forms = &question.forms;
    let is_asking = |form: &String| is_among(form, "who whom whose when where how what which");
    let asking = forms.iter().position(is_asking)?;
    if asking >= MAX_OPENING_WORDS && forms.last()? != "?" {
        return None;
    }
    let mut later = asking + 1..forms.len();
    let has_tag = |word, tags: &[&str]| tags.iter().any(|tag| question.is_a(word, tag));
    let types = match forms[asking].as_str() {
        "when" => TIMES,
        "where" => PLACES,
        "how" => match later.next()? {
            next if is_among(&forms[next], "old long often") => DURATIONS,
            next if is_among(&forms[next], "many much") => NUMBERS,
            next if has_tag(next, &["ADJ", "ADV", "JJ", "RB"]) => NUMBERS,
            _ => return None,
        },
        "what" | "which" => {
            let noun = &question.lemmas[later.find(|&word| has_tag(word, &["NOUN", "NN"]))?];
            NOUNS.iter().find(|(nouns, _)| is_among(noun, nouns))?.1
        }
        _ => PEOPLE,
    };
    Some((asking, types))
}

pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
