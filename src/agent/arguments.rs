//! Mends the slips that models make in a call's arguments, and names what cannot be mended.

use serde_json::{Map, Value};

use crate::domain::{Cause, Failure};

/// Names under which a model may wrap all the arguments.
const WRAPPERS: [&str; 4] = ["arguments", "parameters", "args", "input"];

/// Arguments that fit `schema`, with its defaults filled in.
pub fn conform(arguments: Value, schema: &Value) -> Result<Value, Failure> {
    let none = Map::new();
    let properties = schema["properties"].as_object().unwrap_or(&none);
    let mut given = match decode(arguments) {
        Value::Object(fields) => fields,
        blank if is_blank(&blank) => Map::new(),
        _ => return Err(Cause::InvalidArguments.with("the arguments must be one JSON object")),
    };
    let wrapper = WRAPPERS.iter().find(|name| {
        given.len() == 1 && given.contains_key(**name) && !properties.contains_key(**name)
    });
    if let Some(Value::Object(inner)) = wrapper.map(|name| decode(given[*name].clone())) {
        given = inner;
    }
    // Models fill in the arguments that they do not need, with nothing.
    given.retain(|_, value| !is_blank(value));

    let (mut mended, mut faults) = (Map::new(), Vec::new());
    for (name, value) in &given {
        let free = properties
            .keys()
            .filter(|known| !given.contains_key(*known) && !mended.contains_key(*known));
        match properties.get_key_value(name).map(|(known, _)| known).or_else(|| nearest(name, free))
        {
            Some(known) => {
                drop(mended.insert(known.clone(), coerce(value.clone(), &properties[known])))
            }
            None => faults.push(format!(
                "there is no argument `{name}`, only {:?}",
                properties.keys().collect::<Vec<_>>()
            )),
        }
    }
    for (name, default) in
        properties.iter().filter_map(|(name, property)| Some((name, property.get("default")?)))
    {
        mended.entry(name).or_insert_with(|| default.clone());
    }
    let mended = Value::Object(mended);
    let validator =
        jsonschema::validator_for(schema).map_err(|error| Cause::Internal.with(error))?;
    faults.extend(validator.iter_errors(&mended).map(|error| {
        match error.instance_path().as_str().trim_start_matches('/') {
            "" => error.to_string(),
            name => format!("`{name}`: {error}"),
        }
    }));
    if faults.is_empty() {
        Ok(mended)
    } else {
        Err(Cause::InvalidArguments.with(faults.join("; ")))
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}

/// Takes JSON out of strings and code fences, however many there are.
fn decode(value: Value) -> Value {
    let Some(text) = value.as_str().map(str::trim) else { return value };
    let fenced = text
        .strip_prefix("```")
        .map(|code| code.trim_start_matches(char::is_alphabetic).trim_end_matches('`'));
    serde_json::from_str(fenced.unwrap_or(text)).map_or(value, decode)
}

/// The one name that `written` is a slip for.
fn nearest<'a>(written: &str, names: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let essence = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let written = essence(written);
    let mut near: Vec<(usize, &String)> =
        names.map(|name| (strsim::osa_distance(&written, &essence(name)), name)).collect();
    near.retain(|(distance, name)| {
        *distance <= name.len() / 4 + usize::from(essence(name) + "s" == written)
    });
    near.sort();
    near.first()
        .filter(|best| near.get(1).is_none_or(|next| next.0 > best.0))
        .map(|(_, name)| *name)
}

fn coerce(value: Value, property: &Value) -> Value {
    let mut choices = property["enum"].as_array().into_iter().flatten();
    let is_meant = |choice: &&Value| {
        choice
            .as_str()
            .zip(value.as_str())
            .is_some_and(|(choice, given)| choice.eq_ignore_ascii_case(given.trim()))
    };
    if let Some(choice) = choices.find(is_meant) {
        return choice.clone();
    }
    match (property["type"].as_str().unwrap_or_default(), value) {
        ("string", value @ (Value::Number(_) | Value::Bool(_))) => value.to_string().into(),
        ("array", value) => match decode(value.clone()) {
            Value::Array(all) => {
                all.into_iter().map(|each| coerce(each, &property["items"])).collect()
            }
            _ => [coerce(value, &property["items"])].into(),
        },
        ("string" | "integer" | "number" | "boolean", Value::Array(mut one)) if one.len() == 1 => {
            coerce(one.remove(0), property)
        }
        ("boolean", Value::String(word)) => {
            word.trim().to_lowercase().parse::<bool>().map_or(word.into(), Value::from)
        }
        ("integer", value) => match decode(value) {
            whole
                if whole.is_f64() && whole.as_f64().is_some_and(|number| number.fract() == 0.0) =>
            {
                whole.as_f64().map(|number| number as i64).into()
            }
            other => other,
        },
        ("number" | "object", value) => decode(value),
        (_, value) => value,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::text::samples;

    fn schema() -> Value {
        json!({"type": "object", "required": ["query"], "properties": {
            "query": {"type": "string"}, "top_k": {"type": "integer", "maximum": 10, "default": 3},
            "item_ids": {"type": "array", "items": {"type": "integer"}}, "format": {"enum": ["json", "text"]},
            "saved_to": {"type": "string"}, "saved_by": {"type": "string"},
        }})
    }

    #[test]
    fn usual_slips_are_mended() {
        let meant = json!({"query": "2027", "top_k": 3, "item_ids": [7], "format": "json"});
        for slip in [
            json!(format!("```json\n{meant}\n```")),
            json!(json!(meant.to_string()).to_string()),
            json!({"arguments": meant.to_string()}),
            json!({"query": 2027, "top_k": "3", "item_ids": "[\"7\"]", "format": "JSON"}),
            json!({"qeury": ["2027"], "topK": 3.0, "item_id": 7, "Format": "json", "saved_by": ""}),
            json!({"query": "2027", "item_ids": "7", "format": "json", "unused": null}),
        ] {
            assert_eq!(conform(slip.clone(), &schema()), Ok(meant.clone()), "{slip}");
        }
    }

    #[test]
    fn what_is_still_wrong_is_named() {
        for (wrong, fault) in [
            (json!({}), "\"query\" is a required property"),
            (
                json!({"query": "a", "top_k": "many"}),
                "`top_k`: \"many\" is not of type \"integer\"",
            ),
            (json!({"query": "a", "top_k": 11}), "`top_k`: 11 is greater than the maximum of 10"),
            (json!({"query": "a", "saved_bo": "b"}), "there is no argument `saved_bo`"),
            (json!("{\"query\": "), "the arguments must be one JSON object"),
        ] {
            let detail = conform(wrong, &schema()).unwrap_err().detail;
            assert!(detail.starts_with(fault), "{detail}");
        }
    }

    #[test]
    fn text_is_never_changed_however_the_call_is_wrapped() {
        for text in
            samples(&["```", "\"", "{", "}", "[1]", "\\", "null", "7", " ", "\n", "光"], 300, 8)
                .filter(|text| !text.is_empty())
        {
            let meant = json!({"query": text, "top_k": 3});
            for call in [meant.clone(), json!(meant.to_string()), json!(format!("```\n{meant}```"))]
            {
                assert_eq!(conform(call, &schema()), Ok(meant.clone()));
            }
        }
    }
}
