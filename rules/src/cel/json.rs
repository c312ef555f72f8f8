//! Converts between JSON and CEL values, without changing what a number or a key is.

use std::collections::HashMap;

use cel::common::types::{
    CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelOptional, CelString,
    CelUInt,
};
use cel::common::value::Val;
use serde_json::{Map, Number, Value};

pub(super) fn to_cel(value: &Value) -> Box<dyn Val> {
    match value {
        Value::Null => Box::new(CelNull),
        Value::Bool(flag) => Box::new(CelBool::from(*flag)),
        // The crate's own conversion makes a `uint`, to which `1` cannot be added.
        Value::Number(number) => match (number.as_i64(), number.as_u64()) {
            (Some(int), _) => Box::new(CelInt::from(int)),
            (_, Some(large)) => Box::new(CelUInt::from(large)),
            _ => Box::new(CelDouble::from(number.as_f64().unwrap_or(f64::NAN))),
        },
        Value::String(text) => Box::new(CelString::from(text.clone())),
        Value::Array(items) => {
            Box::new(CelList::from(items.iter().map(to_cel).collect::<Vec<_>>()))
        }
        Value::Object(fields) => {
            let entries = fields.iter();
            let entries = entries.map(|(key, value)| (CelMapKey::from(key.clone()), to_cel(value)));
            Box::new(CelMap::from(entries.collect::<HashMap<_, _>>()))
        }
    }
}

/// `None` is a value that is to be left out.
pub(super) fn from_cel(value: &dyn Val) -> Result<Option<Value>, String> {
    if let Some(optional) = value.downcast_ref::<CelOptional>() {
        return optional.inner().map_or(Ok(None), from_cel);
    }
    if let Some(list) = value.downcast_ref::<CelList>() {
        let items = list.inner().iter();
        let items = items.filter_map(|item| from_cel(item.as_ref()).transpose());
        return items.collect::<Result<_, _>>().map(Some);
    }
    let Some(map) = value.downcast_ref::<CelMap>() else {
        return scalar(value).map(Some);
    };
    let mut fields = Map::new();
    for (key, value) in map.inner() {
        let CelMapKey::String(key) = key else {
            return Err("gives a map with a key that is not a string; use string()".into());
        };
        fields.extend(from_cel(value.as_ref())?.map(|value| (key.inner().to_owned(), value)));
    }
    // A hash map's order differs from run to run, and the result is compared and stored as text.
    fields.sort_keys();
    Ok(Some(fields.into()))
}

fn scalar(value: &dyn Val) -> Result<Value, String> {
    if let Some(text) = value.downcast_ref::<CelString>() {
        Ok(text.inner().into())
    } else if let Some(int) = value.downcast_ref::<CelInt>() {
        Ok((*int.inner()).into())
    } else if let Some(uint) = value.downcast_ref::<CelUInt>() {
        Ok((*uint.inner()).into())
    } else if let Some(flag) = value.downcast_ref::<CelBool>() {
        Ok((*flag.inner()).into())
    } else if let Some(double) = value.downcast_ref::<CelDouble>() {
        let number = Number::from_f64(*double.inner()).map(Value::Number);
        number.ok_or_else(|| "gives a number that is not finite, which JSON cannot hold".into())
    } else if value.downcast_ref::<CelNull>().is_some() {
        Ok(Value::Null)
    } else {
        let name = value.get_type().name();
        Err(format!(
            "gives {name}, which JSON cannot hold; use string()"
        ))
    }
}
