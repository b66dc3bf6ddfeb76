//! Seeded random regular expressions and formats.

use fastrand::Rng;

use crate::harness::compare;

/// One of the choices, which `;` separates.
fn pick(rng: &mut Rng, choices: &'static str) -> &'static str {
    rng.choice(Vec::from_iter(choices.split(';'))).unwrap()
}

fn pattern(rng: &mut Rng, depth: usize) -> String {
    let piece = |rng: &mut Rng| match rng.u8(..10) {
        0 => pick(rng, r"^;$;\b;\B;\A;\Z;|;|;{;};];\1;\<;(?#c);*;);\q").to_owned(),
        1..=3 if depth < 2 => {
            let opening = pick(rng, "(;(;(;(?:;(?i:;(?s:;(?=;(?!;(?<=;(?<!;(?>");
            format!(
                "{opening}{}){}",
                pattern(rng, depth + 1),
                pick(rng, ";;?;??")
            )
        }
        _ => {
            let atom = r"a;a;b;B;é;1; ;.;\w;\W;\d;\s;\S;\n;\141;\x62;\-;[ab];[^a];[a-c\d];[]-];[^\W1];(a|b);(?:ab|a)";
            [atom, ";;;;*;+;?;*?;+?;{2};{,2};{1,};*+;{0}"]
                .map(|choices| pick(rng, choices))
                .concat()
        }
    };
    (0..rng.usize(1..4)).map(|_| piece(rng)).collect()
}

#[test]
fn python_regular_expressions() {
    let mut rng = Rng::with_seed(7);
    let case = |_| {
        let source = pick(&mut rng, ";;;(?i);(?m);(?s);(?x)").to_owned() + &pattern(&mut rng, 0);
        format!(
            "{{{{ [texts | map('regex_findall', '{source}'), \
             texts | map('regex_replace', '{source}', '<\\g<0>>'), \
             texts | select('regex', '{source}', match_type='fullmatch')] }}}}"
        )
    };
    let texts = r#"texts: ["", a, "aab1 -ab\nBa", "ab é²a\u0301 b\n", "ba\r\n\n"]"#;
    compare(&Vec::from_iter((0..300).map(case)), texts, 65);
}

#[test]
fn python_formats() {
    const VALUES: &str = "0;7;-1234567;255;true;0.0;-0.0;2.5;-0.004;1234.5678;100.0;1e16;1.5e-7;\
        999999.5;1e308 * 10;'é';word;none";
    let mut rng = Rng::with_seed(7);
    let mut from =
        |parts: &[&'static str]| String::from_iter(parts.iter().map(|part| pick(&mut rng, part)));
    let (width, precision) = (";1;8;12", ";;;.0;.1;.3;.17");
    let mut cases = Vec::new();
    for _ in 0..500 {
        let spec = from(&[
            ";;;<;^;=;*>;0=",
            ";;;+; ;-",
            ";;;;;z",
            ";;;#",
            ";;0",
            width,
            ";;;,;_",
            precision,
            ";;;d;x;b;e;f;F;g;G;n;s;%",
        ]);
        cases.push(format!(
            "{{{{ '{{:{spec}}}'.format({}) }}}}",
            from(&[VALUES])
        ));
        let spec = from(&[
            ";;-;+; ",
            ";;#;0;0+",
            width,
            precision,
            "s;r;d;i;o;X;e;E;f;g",
        ]);
        cases.push(format!("{{{{ '%{spec}' % ({},) }}}}", from(&[VALUES])));
    }
    compare(&cases, "", 323);
}
