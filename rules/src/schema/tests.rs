use serde_json::{Value, json};

use super::*;

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

fn lines(violations: &[Violation]) -> String {
    let lines = violations
        .iter()
        .map(|v| format!("{} {}", v.path, v.message));
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}

fn check(schema: &Value, value: &Value) -> String {
    lines(&Schema::compile(schema).unwrap().check(value))
}

fn refusal(schema: &Value) -> String {
    lines(&Schema::compile(schema).unwrap_err())
}

#[test]
fn each_keyword_admits_one_value_and_explains_another() {
    #[rustfmt::skip]
    let cases = [
        ("{type: string}", "a", "1", "must be a string; put it in quotes"),
        ("{type: integer, enum: [1]}", "1", "'1'", "must be an integer, without quotes"),
        ("{type: boolean}", "true", "null", "must be true or false; give it a value or leave it out"),
        ("{type: array, nullable: true, minItems: 1}", "null", "[]", "must have at least 1 item"),
        ("{enum: [Create, Deny], nullable: true}", "null", "deny", "must be one of: Create, Deny"),
        ("{minimum: 1, exclusiveMinimum: true}", "2", "1", "must be more than 1"),
        ("{minimum: 1, exclusiveMinimum: false}", "1", "0", "must be at least 1"),
        ("{maximum: 1, exclusiveMaximum: true}", "0.5", "1", "must be less than 1"),
        ("{multipleOf: 60}", "120", "61", "must be a multiple of 60"),
        ("{maxLength: 2}", "éé", "abc", "must have at most 2 characters"),
        ("{maxProperties: 0}", "{}", "{a: 1}", "must have at most 0 fields"),
        (r"{pattern: '^Z\w{1,63}$'}", "Z1", "Zé", r"must match the pattern ^Z\w{1,63}$"),
        ("{format: ipv4}", "192.0.2.1", "192.0.2", "must be a valid ipv4"),
        ("{format: cidr}", "192.0.2.0/24", "192.0.2.0/33", "must be a valid cidr"),
        ("{format: regex, maxLength: 1}", "(", "((", "must have at most 1 character"),
        ("{uniqueItems: true}", "[a, b]", "[a, b, a]", "[2] repeats item 0; remove it"),
        ("{x-kubernetes-int-or-string: true}", "a", "[]", "must be an integer or a string"),
        ("{type: object, x-kubernetes-preserve-unknown-fields: true}", "{a: [1]}", "a", "must be an object"),
        ("{additionalProperties: {maximum: 1}}", "{a: 1}", "{a.b: 2}", "[a.b] must be at most 1"),
        ("{items: {required: [id]}}", "[{id: 1}]", "[{id: 1}, {}]", "[1].id is required; add it"),
        ("{properties: {$ref: {maximum: 1}}}", "{$ref: 1}", "{$ref: 2}", ".$ref must be at most 1"),
        ("{additionalProperties: false}", "{}", "{a: 1}", ".a is not a known field, and there are none here; remove it"),
        ("{allOf: [{minimum: 1}, {maximum: 2}]}", "2", "3", "must be at most 2"),
        ("{anyOf: [{type: string}, {minimum: 1}]}", "a", "0", "must fit at least one of the schema's `anyOf` alternatives"),
        ("{oneOf: [{required: [a]}, {required: [b]}]}", "{a: 1}", "{a: 1, b: 1}",
            "must fit exactly one of the schema's `oneOf` alternatives, which require: a, b"),
        ("{not: {enum: [a]}}", "b", "a", "is ruled out by the schema's `not`; change it"),
    ];
    for (schema, good, bad, expected) in cases {
        assert_eq!(check(&yaml(schema), &yaml(good)), "", "{schema}");
        assert_eq!(check(&yaml(schema), &yaml(bad)), expected, "{schema}");
    }
}

#[test]
fn a_misspelt_field_is_named_with_the_best_match_first() {
    let schema = "{required: [hostedZoneId], additionalProperties: false, \
        properties: {comment: {}, hostedZoneId: {}, zone: {}}}";
    let schema = Schema::compile(&yaml(schema)).unwrap();
    let expected = [
        Violation {
            path: ".hostedZoneId".into(),
            value: None,
            message: "is required; add it".into(),
        },
        Violation {
            path: ".hostedZoneID".into(),
            value: Some(json!("Z1")),
            message: "is not a known field; remove it or use one of: hostedZoneId, zone, comment"
                .into(),
        },
    ];
    assert_eq!(schema.check(&json!({"hostedZoneID": "Z1"})), expected);
}

#[test]
fn defaults_fill_absent_fields_of_objects_that_exist() {
    let schema = yaml(
        "properties:
           a: {default: 1}
           kept: {default: 1, nullable: true}
           made: {default: {}, properties: {b: {default: 2}}}
           list: {items: {properties: {c: {default: 3}}}}
           map: {additionalProperties: {default: 4}}",
    );
    let schema = Schema::compile(&schema).unwrap();
    for (given, expected) in [
        ("{}", "{a: 1, kept: 1, made: {b: 2}}"),
        (
            "{a: null, kept: null, made: {b: 0}}",
            "{a: 1, kept: null, made: {b: 0}}",
        ),
        (
            "{a: 0, kept: 0, made: {}, list: [{}, 1], map: {k: null}}",
            "{a: 0, kept: 0, made: {b: 2}, list: [{c: 3}, 1], map: {k: 4}}",
        ),
        ("text", "text"),
    ] {
        let mut value = yaml(given);
        schema.fill_defaults(&mut value);
        assert_eq!(value, yaml(expected));
    }
}

#[test]
fn a_bad_schema_is_refused_with_its_path() {
    #[rustfmt::skip]
    let cases = [
        ("[]", "must be a schema"),
        ("{$ref: '#'}", ".$ref is not allowed"),
        ("{$schema: x}", ".$schema is not allowed"),
        ("{not: {id: x}}", ".not.id is not allowed"),
        ("{anyOf: [{}, {items: {$ref: other.json}}]}", ".anyOf[1].items.$ref is not allowed"),
        ("{patternProperties: {}}", ".patternProperties is not part of OpenAPI v3"),
        ("{properties: {a: {type: text}}}", ".properties.a.type must be one of: array,"),
        ("{items: [{}]}", ".items must be a schema"),
        ("{required: a}", ".required must be a list of field names"),
        ("{minLength: -1}", ".minLength must be a whole number"),
        ("{multipleOf: 0}", ".multipleOf must be a number above 0"),
        ("{exclusiveMinimum: 1}", ".exclusiveMinimum must be true or false"),
        ("{pattern: '(?=a)'}", ".pattern is not a valid regular expression: look-around"),
        ("{pattern: '(.{999}){999}'}", ".pattern is too large"),
        ("{properties: {a: {minimum: 1, default: 0}}}", ".properties.a.default must be at least 1"),
        ("{required: [a], default: {}}", ".default.a is required"),
    ];
    for (schema, expected) in cases {
        let refusal = refusal(&yaml(schema));
        assert!(refusal.starts_with(expected), "{schema}: {refusal}");
        assert_eq!(refusal.lines().count(), 1, "{refusal}");
    }
}

#[test]
fn a_schema_over_a_limit_is_refused() {
    let nest = |levels, wrap: fn(Value) -> Value| (0..levels).fold(json!({}), |s, _| wrap(s));
    let doubling = |inner| json!({"default": [{}, {}], "items": {"properties": {"a": inner}}});
    for (schema, expected) in [
        (json!({"title": "x".repeat(MAX_SCHEMA_BYTES)}), "larger"),
        (nest(MAX_DEPTH, |s| json!({"not": s})), "nested deeper"),
        (json!({"allOf": vec![json!({}); 5000]}), "schemas allowed"),
        (
            json!({"allOf": vec![json!({"pattern": ".{500}"}); 100]}),
            "too large together",
        ),
        (nest(15, doubling), "defaults"),
    ] {
        let refusal = refusal(&schema);
        assert!(refusal.contains(expected), "{expected}: {refusal}");
    }
    assert_eq!(
        check(&nest(MAX_DEPTH - 1, |s| json!({"items": s})), &json!([[1]])),
        ""
    );
}

#[test]
fn defaults_cannot_blow_a_payload_up() {
    let schema = json!({"items": {"properties": {"a": {"default": "x".repeat(10_000)}}}});
    let schema = Schema::compile(&schema).unwrap();
    let given = json!(vec![json!({}); 100_000]);
    let mut value = given.clone();
    schema.fill_defaults(&mut value);
    assert!(value == given);
    assert!(lines(&schema.check(&value)).starts_with("would grow by more than"));
}

#[test]
fn violations_stop_at_the_cap() {
    let names: Vec<_> = (0..1000).map(|n| n.to_string()).collect();
    let schema = Schema::compile(&json!({"items": {"required": names}})).unwrap();
    let violations = schema.check(&json!(vec![json!({}); 100_000]));
    assert_eq!(violations.len(), MAX_VIOLATIONS);
}

#[test]
fn a_payload_that_is_too_costly_to_check_is_refused_even_under_not() {
    let wide = json!({"items": {"allOf": vec![json!({}); 1000]}});
    let items = json!(vec![0; 100_000]);
    for (schema, value) in [
        (json!({"not": wide}), &items),
        (wide, &items),
        (
            json!({"pattern": "(x{1,60}){1,60}y"}),
            &json!("x".repeat(1 << 20)),
        ),
    ] {
        assert!(check(&schema, value).starts_with("is too large to check"));
    }
}
