//! Text that only looks like a secret is kept, and a secret that looks like text is masked.

use crate::harness::*;

const TRANSLATIONS: &[(&str, &str)] = &[
    (
        "en_US.json",
        r#"{"form.label.feed_password": "Password of the feed", "password": "Password", "api_key": "Shop2go API key"}"#,
    ),
    (
        "pl.json",
        r#"{"New Password": "Nowe hasło", "botToken": "Token bota", "FORGOT_PASSWORD": "Nie pamiętasz?"}"#,
    ),
    (
        "locales/ja/login.json",
        r#"{"password": "パスワード", "client_secret": "OAuth2 のシークレット"}"#,
    ),
    ("i18n/ar/common.json", r#"{"password": "كلمة المرور", "accessToken": "رمز الوصول"}"#),
    (
        "config/locales/shop.fr.yml",
        "fr:\n  password: Mot de passe\n  no_token: >\n    Ce lien a expiré.\n    Demandez-en un autre.\n",
    ),
    (
        "locales/en.yml",
        "password: is too short\ntoken: has expired\ncurrent_password: current password\nfr:\n  password: mot de passe\n  token: token\n",
    ),
    (
        "locales/sv.json",
        r#"{"password": {"new": "Nytt lösenord", "old": "Gammalt", "show": "visa"}}"#,
    ),
    ("zh-Hans.yaml", "password: 密码\nreset_password: '重置密码'\n"),
    (
        "messages_de.properties",
        "login.password=Passwort\nlogin.badCredentials=Ung\\u00fcltige Anmeldedaten\n",
    ),
    ("login_ru.properties", "password=\\u041f\\u0430\\u0440\\u043e\\u043b\\u044c\n"),
    ("locale_hi-IN.ini", "old_password = पुराना पासवर्ड\n"),
    ("lang/es/auth.php", "<?php return ['password' => 'Contraseña'];\n"),
    ("de.lproj/Localizable.strings", "\"password\" = \"Kennwort\";\n"),
    (
        "po/el.po",
        "msgid \"Password:\"\nmsgstr \"Κωδικός:\"\n\nmsgid \"New password: %s\"\nmsgstr \"Νέος κωδικός: %s\"\n",
    ),
    (
        "res/values-ko/strings.xml",
        "<resources>\n<string name=\"password\">비밀번호</string>\n<string name=\"api_key\">API key</string>\n</resources>\n",
    ),
    (
        "ui.json",
        r#"{"form.label.feed_password": "Password of the feed", "error.bad_password": "Неверный пароль", "password": "Enter your password"}"#,
    ),
];

const MANIFESTS: &[(&str, &str)] = &[
    (
        "package.json",
        r#"{"dependencies": {"pbkdf2-password": "1.2.1", "jsonwebtoken": "~9.0.3", "password": "^0.1.1",
      "@shop/auth-token": "workspace:*", "csrf-token": ">=1.2 <3", "random-secret": "latest", "otp-secret": "2.0.0-beta.4"},
      "scripts": {"reset-password": "node tools/reset-password.js"}, "bin": {"make-token": "./bin/token.js"}}"#,
    ),
    (
        "user.schema.json",
        r##"{"properties": {"password": {"type": "string", "format": "password", "maxLength": 1024}, "token": {"$ref": "#/$defs/token"}}}"##,
    ),
    (
        "package-lock.json",
        r#"{"dependencies": {"pbkdf2-password": {"version": "1.2.1", "integrity": "sha512-Kq7zP2m9xKq7zP2m9x", "license": "MIT", "requires": {"fastfall": "^1.2.3"}}}}"#,
    ),
    ("Cargo.toml", "[dependencies]\nrpassword = \"7\"\njsonwebtoken = \"9.3\"\n"),
    (
        "pnpm-lock.yaml",
        "dependencies:\n  jsonwebtoken: 9.0.2\n  '@shop/auth-token': 4.0.0(react@19.0.0)\n",
    ),
    ("yarn.lock", "  dependencies:\n    pbkdf2-password: \"npm:^1.2.1\"\n"),
    ("build.gradle", "implementation \"androidx.credentials:credentials:1.2.2\"\n"),
    ("compose.yaml", "environment:\n  - DB_PASSWORD=/run/secrets/db-password\n"),
];

const PAGES: &[(&str, &str)] = &[
    ("login.html", "<style>.icon-secret:before{content:\"x\"} [type=password]:focus, a {}</style>
      <label>Password: <input type=\"password\" name=\"password\" accesskey=\"p\"></label>
      <input type=\"submit\" name=\"change_password\" value=\"Change password\">
      <code>ftp://&lt;user&gt;:&lt;password&gt;@host</code>\n"),
    ("manual.md", "Set `API_KEY=YOUR_API_KEY`.\n\n    secret = base64.b32encode(key)\n    token: `Basic ${credentials}`
      \n- password: пароль вашей учётной записи\n- password: 数据库的密码，必填。\n"),
    ("values.yaml", "# password: the password for the database\nerrors:\n  password: Password is required\n"),
];

/// In each file, the text in `«…»` must be masked and the rest must be kept.
const SECRETS: &[(&str, &str)] = &[
    (".env.example", "DB_PASSWORD=«correct horse battery staple»\nA_PASSWORD=«The password of my life»\nB_PASSWORD=«password»\nC_PASSWORD=«1234»
D_PASSWORD=«1.2.3»\nERROR_API_TOKEN=«Open sesame»\nJWT_SECRET=«your-secret-key»\n"),
    ("app.properties", "db.password=«My dog is called Rex.»\nmail.password=«Password»\nkey.password=«Пароль от почты»\nold.password=«1.2.3»\n"),
    ("application-de.properties", "db.password=«Sommerregen»\n"),
    ("my.ini", "password = «Sunshine»\n"),
    ("config.json", r#"{"password": "«Correct Horse Battery Staple»", "secret": "«The secret of my success»", "db_password": "«Password»",
      "confirm_password": "«Open sesame»", "admin-password": "«1234»", "smtp-password": "«hunter2»", "label_password": "«Summer 2024x»",
      "a": {"password": "«1.2.3»"}, "b": {"password": "«Password with spaces»"}, "c": {"password": "«密码»"}, "api_key": "«/k3Jd/9aZq7+x»"}"#),
    ("db.yml", "password: '«this is my password»'\npassphrase: '«Enter the passphrase»'\ntoken: '«Mot de passe»'\n"),
    ("package.json", r#"{"config": {"password": "«correct horse»", "db-password": "«123456»", "npm-token": "«10.20.30.40»"}}"#),
    ("locales/de.json", r#"{"password": "«hunter2»", "a_password": "«password»", "b_password": "«Sommer2024!»", "c_password": "«Größe2024»",
      "api_key": "«QxTbWmKzPrLa»", "token": "«Use Zq7Zq7Zq7Zq7 here»", "passphrase": "«correct horse»", "help": "Mit password=«abc123» anmelden"}"#),
    ("lang/settings.json", r#"{"client_secret": "«aB3\u003cdE9fG1hJ4kL7mN0pQ»", "password": "«x9\u0026Kq!zP»", "db_password": "«Tr0ub4dor &3»", "a_password": "«Pässw0rd#x»"}"#),
    ("config/hr.yml", "password: '«Sunshine»'\n"),
    ("application_de.properties", "spring.datasource.password=«Sommer 2024!»\n"),
    ("app.xml", "<password>«&lt;Kq7zP2m9x»</password>\n"),
    ("app.log", "login password:«not-Kq7zP2m9x»\n"),
    ("hooks.yml", "secret: '«1.2.3»'\nhook-secret: '«1.2.3-Kq7zP2m9x»'\nsentry_error_secret: '«Correct horse battery staple»'
webhook_secret: '«https://ntfy.example/qwhzkrpdlmvx»'\ndb_password: '«Password of doom»'\n"),
    ("notes.md", "password: «hunter2»\npassword:«focus1»\nDB_PASSWORD=«пароль»\npassword = «s3cret»\n"),
];

fn serve(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::with(DOCS, &[]);
    files.iter().for_each(|(path, text)| {
        scratch.write(&format!("docs/{path}"), text.replace(['«', '»'], ""))
    });
    scratch
}

#[test]
fn translations_manifests_and_manuals_are_served_as_they_are() {
    let files = [TRANSLATIONS, MANIFESTS, PAGES].concat();
    let scratch = serve(&files);
    let mut session = scratch.serve();
    for (path, text) in files {
        assert_eq!(session.text(&format!("docs:///{path}?as=raw")), text, "{path}");
    }
    assert_eq!(
        session.json("docs:///locales/ja/login.json?select=$.password"),
        json!(["パスワード"])
    );
    assert_eq!(
        session.json("docs:///config/locales/shop.fr.yml?as=json")["fr"]["password"],
        "Mot de passe"
    );
    let found = session.json("search:///?q=Mot%20de%20passe&mode=literal&in=docs:///config");
    assert_eq!(found["hits"][0]["line"], 2);
}

#[test]
fn passphrases_and_weak_passwords_go_wherever_they_are() {
    let scratch = serve(SECRETS);
    let mut session = scratch.serve();
    for (path, text) in SECRETS {
        let kept = Vec::from_iter(text.split(['«', '»']).step_by(2));
        assert_eq!(
            session.text(&format!("docs:///{path}")),
            kept.join("[REDACTED:secret]"),
            "{path}"
        );
    }
}

#[test]
fn a_value_below_a_secret_name_goes_from_every_view() {
    let row = r#"{"time":"2024-01-15T09:30:00Z","user":"ann","password":{"new":"«hunter2x»"}}"#;
    let scratch = serve(&[("a.jsonl", row), ("a.log", row), ("a.json", &format!("[{row}]"))]);
    let mut session = scratch.serve();
    for name in ["a.jsonl", "a.log", "a.json"] {
        for query in [
            "as=raw",
            "grep=ann",
            "as=json",
            "as=stats",
            "columns=password",
            "columns=password.new",
        ] {
            let contents = session.read(&format!("docs:///{name}?{query}")).to_string();
            assert!(
                contents.contains("REDACTED") && !contents.contains("hunter2x"),
                "{name}?{query}: {contents}"
            );
        }
    }
}
