use serde_json::{Value, json};

use super::*;

const OVER_BUDGET: &str = "goes over the cost limit";

fn scope() -> Scope {
    let values: Vec<_> = (0..1000).map(|n| format!("host-{n}.example")).collect();
    let records: Vec<_> = (0..1000).map(|n| json!({"n": n, "to": "mx"})).collect();
    let mut scope = Scope::new();
    let object = json!({
        "ttl": 300, "ratio": 0.5, "type": "A", "none": null, "on": true, "a-b": 1,
        "parameters": {"a": 7}, "pattern": "^A+$", "values": values, "records": records,
        "text": "x".repeat(100_000),
    });
    scope.bind("self", &object);
    scope
}

fn holds(source: &str) -> Result<bool, String> {
    Rule::compile(source, &["self", "other"])?.holds(&scope())
}

fn apply(source: &str) -> Result<Value, String> {
    Mapping::compile(source, &["self"])?.apply(&scope())
}

#[track_caller]
fn assert_fails<T: fmt::Debug>(source: &str, result: Result<T, String>, expected: &str) {
    let source = errors::short(source);
    let error = result.expect_err(&source);
    assert!(error.contains(expected), "{source}: {error}");
    assert!(error.len() < 200 && !error.contains('\n'), "{error}");
}

fn on_stack(bytes: usize, test: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(bytes).spawn(test);
    thread.unwrap().join().unwrap();
}

#[test]
fn ordinary_rules_hold_and_their_negations_do_not() {
    for source in [
        "has(self.ttl) && !has(self.absent) && self.on",
        "self.ttl % 60 == 0 && self.ttl + 1 > 300 && self.ratio < 1.0",
        "self.type in ['A', 'AAAA'] && 'a' in self.parameters && self.none == null",
        "self.`a-b` == 1 && self['a-b'] == 1 && .self.ttl == 300",
        "type(self.ttl) == int && type(duration('1s')) == google.protobuf.Duration",
        "self.parameters.?a.orValue(1) == 7 && self.parameters.?b.orValue(1) == 1",
        "self.?parameters.a.optMap(n, n + 1).value() == 8",
        "self.records.exists(r, r.n == 999) && self.records.exists_one(r, r.n == 5)",
        "self.values.all(v, v.endsWith('.example') && size(v) <= 253)",
        r"self.values.all(v, v.matches('^\\w([\\w-]{0,61}\\w)?(\\.\\w{1,63})*$'))",
        "self.type.matches(self.pattern) && !'é'.matches('\\\\w')",
        "self.values.all(v, v in self.values)",
        "self.values.distinct().size() == self.values.size()",
        "self.values.map(v, v.upperAscii()).filter(v, v.startsWith('HOST-99')).size() == 11",
        "self.values.join(',').split(',') == self.values",
        "self.records.sortBy(r, -r.n)[0].n == 999 && [2, 1].sort() == [1, 2]",
        "self.values.transformMap(i, v, v).size() == 1000",
        "self.parameters.all(key, value, key == 'a' && value == 7)",
        "sets.contains(self.values, ['host-1.example']) && lists.range(3) == [0, 1, 2]",
        "cel.bind(t, self.ttl, math.greatest(t, 1, 2) == math.abs(-300))",
        "cidr('192.0.2.0/24').containsIP('192.0.2.1') && isIP('::1') && ip.isCanonical('::1')",
        "base64.encode(b'a') == 'YQ==' && '%d'.format([1]).replace('1', '2', 1) == '2'",
        "self.absent == 1 || true",
    ] {
        assert_eq!(holds(source), Ok(true), "{source}");
        assert_eq!(holds(&format!("!({source})")), Ok(false), "{source}");
    }
}

#[test]
fn a_bad_rule_is_refused_when_compiled() {
    for (source, expected) in [
        (" ", "is empty"),
        ("self.a ==", "syntax error at line 1, column 10"),
        ("true &&\n  )", "syntax error at line 2, column 3"),
        ("true || slef.a", "unknown variable `slef`; there are: self"),
        ("[1].all(x, true) && x", "unknown variable `x`"),
        ("true || nofn(1)", "unknown function `nofn`"),
        ("self.a.isSorted()", "unknown function `isSorted`"),
        ("math.nope(1) == 1", "unknown function `math.nope`"),
        ("omit() == 1", "unknown function `omit`"),
        ("self.a.startsWith()", "no method `startsWith` takes 0"),
        ("Thing{a: 1} == 1", "unknown type `Thing`"),
        ("self.a.matches('(')", "not a valid regular expression"),
        ("self.a.matches('(.{999}){999}')", "too large"),
        ("1 + 2", "has arithmetic where a boolean belongs"),
        ("'x'", "has a string"),
        ("null", "has null"),
        ("[true]", "has a list"),
        ("{'a': true}", "has a map"),
        ("size(self.a)", "has the result of `size`"),
        ("self.a ? true : 1", "has a number"),
        ("self.a && 'x'", "has a string"),
        ("self.a.map(x, true)", "has a list"),
        ("self.a.all(x, x + 1)", "has arithmetic"),
        ("self.?a.b", "has an optional"),
        ("cel.bind(x, true, 1)", "has a number"),
    ] {
        assert_fails(source, Rule::compile(source, &["self"]), expected);
    }
}

#[test]
fn a_failure_is_one_line_without_the_values() {
    for (source, expected) in [
        ("self.absent", "no such field `absent`"),
        ("self.ttl", "gives int, not a boolean"),
        ("other.a", "`other` has no value here"),
        ("self.values - self == 1", "does not apply to list and map"),
        ("self.ttl.startsWith('a')", "'int.(string)'"),
        ("self.ttl / 0 == 1", "division by zero"),
        ("self.values[1000] == ''", "out of range"),
        ("self.values[0.5] == ''", "is a double"),
        ("self[self.text]", "no such field `xxx"),
        ("'a'.matches(self.text.substring(97000))", "longer than"),
        ("lists.range(-1) == []", "not negative"),
    ] {
        assert_fails(source, holds(source), expected);
    }
}

#[test]
fn mappings_give_json_and_leave_out_what_is_omitted() {
    for (source, expected) in [
        ("{'a': self.parameters.?a.orValue(1)}", json!({"a": 7})),
        ("{'a': self.on ? omit() : 1, 'b': 2u}", json!({"b": 2})),
        ("{'a': self.?absent, 'b': self.?ttl}", json!({"b": 300})),
        ("{?'a': self.?absent, 'b': null}", json!({"b": null})),
        ("[1.5, omit(), {'a': [omit()]}]", json!([1.5, {"a": []}])),
        ("[1, 2].map(n, n == 1 ? omit() : n)", json!([2])),
        ("omit()", json!({})),
    ] {
        assert_eq!(apply(source), Ok(expected), "{source}");
    }
    for (source, expected) in [
        ("{1: 2}", "not a string"),
        ("[b'a']", "gives bytes"),
        ("1.0 / 0.0", "not finite"),
    ] {
        assert_fails(source, apply(source), expected);
    }
}

#[test]
fn reads_names_the_variables_that_are_not_shadowed() {
    let variables = ["self", "zone", "other"];
    let rule = Rule::compile("self.a.all(zone, zone == 1)", &variables).unwrap();
    assert_eq!(variables.map(|v| rule.reads(v)), [true, false, false]);
}

#[test]
fn binding_again_replaces_the_value() {
    let rule = Rule::compile("self == 2", &["self"]).unwrap();
    let mut scope = Scope::new();
    scope.bind("self", &json!(1));
    scope.bind("self", &json!(2));
    assert_eq!(rule.holds(&scope), Ok(true));
}

#[test]
fn growth_and_long_loops_go_over_the_budget() {
    let each = |body: &str| format!("self.values.all(v, {body})");
    for source in [
        format!("['ab']{}", ".map(s, s + s)".repeat(40)),
        format!("[[1]]{}", ".map(l, [l, l])".repeat(40)),
        format!("[1]{}", ".map(m, {1: m, 2: m})".repeat(40)),
        format!("[1]{}", ".map(l, [[[[[[[[[[l]]]]]]]]]])".repeat(20)),
        format!(
            "{}s{}",
            "cel.bind(s, 'ab', ".to_owned() + &"cel.bind(s, s + s, ".repeat(40),
            ")".repeat(41)
        ),
        format!("'aaaaaaaa'{}", ".replace('a', 'aaaaaaaa')".repeat(20)),
        "self.text.replace('', self.text)".into(),
        "self.values.join(self.text)".into(),
        "self.values.map(v, self.text.split(''))".into(),
        "self.values.map(v, self)".into(),
        "self.values.transformMap(i, v, self.text)".into(),
        "self.text.indexOf(self.text.substring(50000) + 'y')".into(),
        "lists.range(9223372036854775807)".into(),
        "lists.range(100000).distinct()".into(),
        "sets.equivalent(lists.range(100000), lists.range(100000))".into(),
        "self.text.matches('(x{1,60}){1,60}y')".into(),
        each("self.values.all(w, self.values.all(x, true))"),
        each("self.?text.hasValue()"),
        each("cel.bind(copy, self.text, true)"),
        each("self.text < 1 || true"),
        each("!v.matches('.{500}' + v)"),
        format!(
            "cel.bind(o, optional.of(self), {})",
            each("has(o.text.a) || true")
        ),
    ] {
        assert_fails(&source, apply(&source), OVER_BUDGET);
    }
}

#[test]
fn rules_in_one_scope_share_its_budget() {
    let rule = Rule::compile("size(self.text + self.text) > 0", &["self"]).unwrap();
    let shared = scope();
    let passed = (0..1000).take_while(|_| rule.holds(&shared).is_ok());
    assert!((100..200).contains(&passed.count()));
    assert_fails("spent", rule.holds(&shared), OVER_BUDGET);
    assert_eq!(rule.holds(&scope()), Ok(true));
}

/// Ways to nest, as the text before and after the innermost `1`.
const NESTINGS: [(&str, &str); 14] = [
    ("(", ")"),
    ("[", "]"),
    ("{'a':", "}"),
    ("[1, 1][", "]"),
    ("-(", ")"),
    ("dyn(", ")"),
    ("", "+1"),
    ("", ".a"),
    ("", ".?a"),
    ("", "[0]"),
    ("", ".size()"),
    ("false?1:", ""),
    ("[1].map(x,", ")"),
    ("cel.bind(x,1,", ")"),
];

#[test]
fn any_nesting_runs_or_is_refused_on_a_small_stack() {
    on_stack(2 << 20, || {
        for (before, after) in NESTINGS {
            let nest = |n: usize| format!("{}1{}", before.repeat(n), after.repeat(n));
            let compiled = |n: usize| Mapping::compile(&nest(n), &[]);
            let depths: Vec<_> = (0..=MAX_NESTING).collect();
            let deepest = depths.partition_point(|n| compiled(*n).is_ok()) - 1;
            assert!(deepest >= 30, "{before}{after} stops at {deepest}");
            if let Err(error) = compiled(deepest).unwrap().apply(&Scope::new()) {
                assert!(error.contains("overload"), "{before}{after}: {error}");
            }
            let most = (MAX_SOURCE_BYTES - 1) / (before.len() + after.len());
            assert_fails(&nest(most), compiled(most), "nests deeper");
        }
    });
}

#[test]
fn long_and_broken_sources_end_in_an_answer() {
    let choices = vec!["self.ttl == 1"; 400].join(" || ");
    assert_eq!(holds(&choices), Ok(false));
    assert_fails("long", holds(&"true || ".repeat(1100)), "the limit is 8192");
    for piece in [
        "(", "[", "{", "a?", "a(", "!-", "[(", "a.b{c:", "'", "?.", "[?",
    ] {
        for count in [40, 1200] {
            let source = piece.repeat(count) + "@";
            assert!(holds(&source).is_err(), "{piece} x {count}");
        }
    }
}

#[test]
fn compiled_expressions_can_be_shared_between_threads() {
    let (rule, scope) = (Rule::compile("self.on", &["self"]).unwrap(), scope());
    let answer = std::thread::scope(|threads| threads.spawn(|| rule.holds(&scope)).join());
    assert_eq!(answer.unwrap(), Ok(true));
}
