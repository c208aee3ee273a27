//! In each case, `«…»` marks what must be masked, and nothing else may be.

use super::*;

/// Assembles fake secrets at run time, so that secret scanners find none in this file.
fn expand(case: &str) -> String {
    case.replace("{36}", &"a1B2c3".repeat(6))
        .replace("{64}", &"MIIEvQ9x".repeat(8))
        .replace('¦', "")
}

#[track_caller]
fn check(syntax: Syntax, cases: &[&str]) {
    let mut wrong = Vec::new();
    for case in cases.iter().map(|case| expand(case)) {
        let mut found = case.replace(['«', '»'], "");
        let spans = Masker::default().find(found.as_bytes(), 0..found.len(), &syntax);
        for span in spans.iter().rev() {
            found.insert(span.range.end, '»');
            found.insert(span.range.start, '«');
        }
        wrong.extend((found != case).then(|| format!("{case:?} gave {found:?}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn shapes_are_found_anywhere() {
    for syntax in [Syntax::Prose, Syntax::Code, Syntax::Log] {
        let cases = [
            "«gh¦p_{36}», «AK¦IAIOSFODNN7EXAMPLE», «xo¦xb-1234567890-{36}» and «sk_¦live_{36}»",
            r"a\n«sk¦-ant-{36}» task-{36}",
            "«ey¦JhbGciOiJIUzI1NiJ9.e30.{36}»",
            "postgres://app:«p@ss»@db/x redis://:«pw»@h https://h:80/a@b ssh://git@h:a/b ftp://u:${PW}@h",
            "curl -H 'Authorization: Basic «dXNlcjpwdw==»' -H 'X: Bearer «{36}»' bearer authentication_scheme",
            "commit 3f786850e387550fdab836ed7e6dc881de23001b, id 123e4567-e89b-12d3-a456-426614174000",
        ];
        check(syntax, &cases);
    }
}

#[test]
fn a_private_key_is_masked_line_by_line() {
    let key = |body: &str| {
        format!("-----BEGIN RSA PRIV¦ATE KEY-----{body}-----END RSA PRIV¦ATE KEY-----")
    };
    let prose = [
        &key("\r\n«{64}»\r\n«{64}»\r\n«Ab==»\r\n"),
        &key("\n12:00 web | «{64}»\n12:00 web | «Ab==»\n12:00 web | "),
        &format!(r#"{{"a":"{}\n","b":"{{64}}"}}"#, key(r"\n«{64}\n{64}\nAb==»\n")),
        &key(
            "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,3F786850E387550FDAB836ED7E6DC881\n\n«{64}»\n\n«{64}»\n",
        ),
        &key("\", \""),
        "-----BEGIN PRIV¦ATE KEY-----\n«{64}»\ncut off here\n\n{64}",
        "-----BEGIN CERTIFICATE-----\n{64}\n-----END CERTIFICATE-----",
    ];
    check(Syntax::Prose, &prose);
    let log = [
        "12:00 «{64}»\n12:01 sha256 3f786850e387550fdab836ed7e6dc881de23001b3f786850e387550fdab836ed",
    ];
    check(Syntax::Log, &log);
}

#[test]
fn settings_are_masked_by_their_names() {
    let yaml = [
        "db:\n  password: «correct horse» # why\n  token: '«it''s»'\n  max_tokens: 5\n  password_hash: abc",
        "secret: |\n  «one»\n\n  «two»\nnext: 1",
        "env:\n- name: DB_PASSWORD\n  value: «abc»\n- API_KEY=«abc»\n- \"SMTP_PASS=«abc»\"",
        "password: ${PW}\nsecret:\n  name: x\ntoken: *alias\nuse_password: x\npassword: \"\"\napi_key: null",
        "a: {password: «abc1», user: me}",
        "password2: «abc»\nAPI_KEY_12: «abc»\noauth2: google\npass1: parse\nkey1: value",
    ];
    check(Syntax::Yaml, &yaml);
    let json = [
        r#"{"apiKey":"«a\"b»","password": «1234», "secret":{"a":1},"next_page_token":"x","key":"{36}"}"#,
        r#"{"body":"{\"password\":\"«abc»\"}","m":"login password=«abc»","n":"password: ","o":"x"}"#,
        r#"{"name": "DB_PASSWORD", "value": "«abc»", "STRIPE_KEY":"«{36}»", "PWD":"/home"}"#,
        r#"{"Authorization": "Bearer «abc»"}"#,
    ];
    check(Syntax::Json, &json);
    check(
        Syntax::Toml,
        &["password = \"\"\"\n«abc»\n\"\"\"\ntoken = { version = \"1\" }\nsecret = '«a\\»'"],
    );
    let settings = [
        "export DB_PASS=«a b&c»\ndb.password = «[x]»\nSECRET_KEY_BASE=«abc»\npassword = read_password()",
    ];
    check(Syntax::Settings, &settings);
    let log = [
        "level=info password=«abc» user=me api_key=\"«a b»\" GET /?access_token=«abc»&x=1 token: expired",
        "Server=h;Pwd=«abc»;User=me <password>«abc»</password>",
        "Failed password for root; bad password: try again\nAuthorization: Bearer «abc»",
    ];
    check(Syntax::Log, &log);
    check(Syntax::ValueOf("APP_SECRET".into()), &["«a b»\n«c»", ""]);
    check(Syntax::ValueOf("APP_NAME".into()), &["a b"]);
}

#[test]
fn a_value_is_masked_whole_in_any_setting() {
    let log = [
        "Authorization: SSWS «00abcDEF123456» map[Authorization:[Basic «dXNlcjpwdw==»]]",
        r#"{"Authorization":["Basic «dXNlcjpwdw==»"]}"#,
        "> Authorization: AWS4-HMAC-SHA256 «Credential=a/b, Signature=c»",
        "user can't login password='«abc1»' password=«a&b)c» secret=«correct.horse»",
        "<ns:password><![CDATA[«a<b»]]></ns:password> postgres://u:«ab/cd+ef»@h/db",
        "authorization: denied\ninvalid password: 3 attempts\nAuthorization: who may do what\nPASSWORD=$1",
    ];
    check(Syntax::Log, &log);
    let yaml = [
        "\u{feff}password: «correct horse»\nexistingSecret: my-db\nid-token: write",
        "- \"DB_PASSWORD=«correct horse»\"\n- {name: DB_PASSWORD, value: «abc1»}\n- [«--token=abc123», -v]",
        "password: &pw «abc»\nsecret: «one»\n  «two»\napi_key:\n  «three»\ntoken: \"«a»\n  «b»\"\nnext: 1",
    ];
    check(Syntax::Yaml, &yaml);
    let json = [
        r#"{"name":"DB_PASSWORD","value":null,"a":"password='«abc»","b":"S=h;Password=«a&b)c»;E=1"}"#,
        "{\"password\":\n  \"«abc»\", \"name\": \"DB_PASSWORD\",\n  \"value\": «123456»\n}",
    ];
    check(Syntax::Json, &json);
    check(
        Syntax::Settings,
        &["password=«a #b»\nsecret=«pass(word)»\napi.key=«:a\\»\n  «b»\nnext=1"],
    );
    let code = [
        r#"password = b"«abc1»"; var secret string = "«abc1»"; SECRET_KEY = "«correct horse»""#,
        r#"url("db?user=a&password=«abc1»"); BAD_PASSWORD = "wrong password"; password = """«abc1»""""#,
    ];
    check(Syntax::Code, &code);
}

#[test]
fn values_below_a_secret_name_are_masked_unless_they_describe_it() {
    for syntax in [Syntax::Json, Syntax::Log] {
        let cases = [
            r#"{"password":{"new":"«x1»","old":"«correct horse»","at":"noon"},"new":"y"}"#,
            r#"{"password":{"alice":"«a\"b»"},"api_key":["«one»","«two»"],"secret":{"value":«123456»}}"#,
            r#"{"secret":{"type":"plain","value":"«abc»","material":"«{36}»","owner":"me"}}"#,
            r#"{"body":"{\"password\":{\"new\":\"«abc»\"},\"a\":\"b\"}"}"#,
            r#"{"password":{"history":[{"value":"«abc»"},"«def»"]},"token":{"a":"«{36}»","b":"c"}}"#,
            r#"{"password":{"type":"string","maxLength":1024,"writeOnly":true,"ui:autofill":"nope"}}"#,
            r#"{"password":["is too short","required"],"secret":{"name":"db","key":"user"}}"#,
            r#"{"password":{"new":"New password","weak":"Too easy to guess"},"auth":{"tenant":"{36}"}}"#,
            r#"{"input_token":["StartName"],"auth":["aws.auth#sigv4"],"cookie":["«id={36}»"]}"#,
            r#"{"a_token":{"type":"CHOICE","members":[{"type":"STRING","value":"async"}]}}"#,
            r#"{"GetSecret":{"Resources":["oauth2provider"],"Out":{"End":"2011-07-11T19:55:29Z"}}}"#,
            r#"{"password":{"new":"«my password 1»","old":"«the password»","bob":"«swordfish»"}}"#,
            r#"{"password":{"type":"plain","data":"«abc»"},"secret":{"S":"«abc»","bob":"«123456»"}}"#,
            r#"{"cookie":["«a=b; id={36}»"],"token":{"header":"«Key {36}»"}}"#,
            r#"{"password":{"strength":"weak","changed":"2024-01-15T09:30:00Z","since":"1.2"}}"#,
            r#"{"secret":{"key":"tls.crt"},"passwordSecret":{"key":"password","namespace":"a1"}}"#,
            r#"{"forgotPassword":{"link":"Forgot?","button":"Send"},"password":{"de":"Passwort"}}"#,
            r#"{"security":[{"api_key":["read:pets"]}],"changePassword":{"handler":"users.change"}}"#,
            r#"{"/users/password":{"post":"x"},"jsonwebtoken":{"integrity":"sha512-{36}"}}"#,
        ];
        check(syntax, &cases);
    }
    check(Syntax::Json, &["{\"password\":\n {\n  \"new\": \"«abc»\"\n },\n \"new\": \"y\"}"]);
    check(
        Syntax::Log,
        &["got {'password': {'new': '«abc»'}} from 'me'\n\"password\":[\n\"next line\""],
    );
}

#[test]
fn ordinary_code_is_left_alone() {
    for syntax in [Syntax::Code, Syntax::Prose] {
        let cases = [
            "password = read_password()\nself.password = password\ntoken = tokens[0]\nsecret = os.environ['A']",
            "fn f(password: &str, token: Token) {\n  secret: Option<String>,\n  password: String,\n}",
            "connect(password=password)\nif password == other:\nsecret::read()\npassword: str\napi_key = config.key",
            r#"let accessToken = "x-access-token"; print("password: " + a + "b"); token = "if""#,
            r#"password = "«hunter2»"; const API_KEY: &str = "«{36}»"; 'secret' => '«abc123»'"#,
        ];
        check(syntax, &cases);
    }
    let prose = [
        "DB_PASSWORD=«abc»\npassword: «hunter2»\npassword = «swordfish»\nEnter your password: it is asked once",
    ];
    check(Syntax::Prose, &prose);
}

#[test]
fn structured_formats_stay_valid() {
    let mask = |text: &str, syntax| Masker::default().mask(&expand(text), &syntax);
    assert_eq!(
        mask("secret: a\n  b\nc: {user: o'neil, password: abc1}", Syntax::Yaml),
        "secret: \"[REDACTED:secret]\"\n  #[REDACTED:secret]\nc: {user: o'neil, password: \"[REDACTED:secret]\"}"
    );
    assert_eq!(mask(r#"{"password":1234}"#, Syntax::Json), r#"{"password":"[REDACTED:secret]"}"#);
    assert_eq!(
        mask("password = 1234 # pin", Syntax::Toml),
        r#"password = "[REDACTED:secret]" # pin"#
    );
    assert_eq!(
        mask("password: abc\r\nall: [gh¦p_{36}, b]\r\nurl: x://u:pw@h", Syntax::Yaml),
        "password: \"[REDACTED:secret]\"\r\nall: [\"[REDACTED:github-token]\", b]\r\nurl: x://u:[REDACTED:url-password]@h"
    );
}

proptest::proptest! {
    #![proptest_config(crate::template::tests::seeded())]

    #[test]
    fn masking_keeps_line_numbers(
        text in r#"(password|"password":[\[{]|"new":|Authorization|token| value|Bearer |://|-----BEGIN PRIVATE KEY-----|[:=>|"'\\@<#, &\[{b-]|\n|\r\n|ü|Ab1Ab1Ab1Ab1){0,16}"#,
    ) {
        for syntax in [Syntax::Prose, Syntax::Code, Syntax::Json, Syntax::Yaml, Syntax::Toml, Syntax::Settings, Syntax::Log] {
            let masked = Masker::default().mask(&text, &syntax);
            proptest::prop_assert_eq!(masked.matches('\n').count(), text.matches('\n').count());
            proptest::prop_assert!(!masked.contains(char::REPLACEMENT_CHARACTER));
        }
    }
}

#[test]
fn json_stays_valid_when_a_pattern_matches_a_number() {
    let mut masker = Masker::default();
    masker.add_pattern("card", "4[0-9]{3}").unwrap();
    let masked =
        masker.mask(r#"{"a":4111,"b":[1, -94111.5],"c":"x,4111,\"d\":4111,"}"#, &Syntax::Json);
    let expected = r#"{"a":"X","b":[1, "X"],"c":"x,X,\"d\":X,"}"#;
    assert_eq!(masked.replace("[REDACTED:card]", "X"), expected);
}
