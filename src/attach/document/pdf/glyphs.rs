//! What a PDF may take for granted about glyphs: their names, and the widths of standard fonts.
//! The tables are strings because a string needs no relocation.

/// Each word is a character and its name, for the Latin and Symbol sets (ISO 32000-1, annex D).
const NAMES: &str = "\
    !exclam \"quotedbl #numbersign $dollar %percent &ampersand 'quotesingle (parenleft \
    )parenright *asterisk +plus ,comma -hyphen .period /slash 0zero 1one 2two 3three 4four 5five \
    6six 7seven 8eight 9nine :colon ;semicolon <less =equal >greater ?question @at [bracketleft \
    \\backslash ]bracketright ^asciicircum _underscore `grave {braceleft |bar }braceright \
    ~asciitilde ¡exclamdown ¢cent £sterling ¤currency ¥yen ¦brokenbar §section ¨dieresis \
    ©copyright ªordfeminine «guillemotleft ¬logicalnot ®registered ¯macron °degree ±plusminus \
    ²twosuperior ³threesuperior ´acute µmu ¶paragraph ·periodcentered ¸cedilla ¹onesuperior \
    ºordmasculine »guillemotright ¼onequarter ½onehalf ¾threequarters ¿questiondown ÀAgrave \
    ÁAacute ÂAcircumflex ÃAtilde ÄAdieresis ÅAring ÆAE ÇCcedilla ÈEgrave ÉEacute ÊEcircumflex \
    ËEdieresis ÌIgrave ÍIacute ÎIcircumflex ÏIdieresis ÐEth ÑNtilde ÒOgrave ÓOacute ÔOcircumflex \
    ÕOtilde ÖOdieresis ×multiply ØOslash ÙUgrave ÚUacute ÛUcircumflex ÜUdieresis ÝYacute ÞThorn \
    ßgermandbls àagrave áaacute âacircumflex ãatilde äadieresis åaring æae çccedilla èegrave \
    éeacute êecircumflex ëedieresis ìigrave íiacute îicircumflex ïidieresis ðeth ñntilde òograve \
    óoacute ôocircumflex õotilde öodieresis ÷divide øoslash ùugrave úuacute ûucircumflex \
    üudieresis ýyacute þthorn ÿydieresis đdcroat ıdotlessi ŁLslash łlslash ŒOE œoe ŠScaron \
    šscaron ŸYdieresis ŽZcaron žzcaron ƒflorin ˆcircumflex ˇcaron ˘breve ˙dotaccent ˚ring \
    ˛ogonek ˜tilde ˝hungarumlaut ΑAlpha ΒBeta ΓGamma ΕEpsilon ΖZeta ΗEta ΘTheta ΙIota ΚKappa \
    ΛLambda ΜMu ΝNu ΞXi ΟOmicron ΠPi ΡRho ΣSigma ΤTau ΥUpsilon ΦPhi ΧChi ΨPsi αalpha βbeta \
    γgamma δdelta εepsilon ζzeta ηeta θtheta ιiota κkappa λlambda νnu ξxi οomicron πpi ρrho \
    ςsigma1 σsigma τtau υupsilon φphi χchi ψpsi ωomega ϑtheta1 ϒUpsilon1 ϕphi1 ϖomega1 –endash \
    —emdash ‘quoteleft ’quoteright ‚quotesinglbase “quotedblleft ”quotedblright „quotedblbase \
    †dagger ‡daggerdbl •bullet …ellipsis ‰perthousand ′minute ″second ‹guilsinglleft \
    ›guilsinglright ⁄fraction €Euro ℑIfraktur ℘weierstrass ℜRfraktur ™trademark ΩOmega ℵaleph \
    ←arrowleft ↑arrowup →arrowright ↓arrowdown ↔arrowboth ↵carriagereturn ⇐arrowdblleft \
    ⇑arrowdblup ⇒arrowdblright ⇓arrowdbldown ⇔arrowdblboth ∀universal ∂partialdiff ∃existential \
    ∅emptyset ∆Delta ∇gradient ∈element ∉notelement ∋suchthat ∏product ∑summation −minus \
    ∗asteriskmath √radical ∝proportional ∞infinity ∠angle ∧logicaland ∨logicalor ∩intersection \
    ∪union ∫integral ∴therefore ∼similar ≅congruent ≈approxequal ≠notequal ≡equivalence \
    ≤lessequal ≥greaterequal ⊂propersubset ⊃propersuperset ⊄notsubset ⊆reflexsubset \
    ⊇reflexsuperset ⊕circleplus ⊗circlemultiply ⊥perpendicular ⋅dotmath ⌠integraltp ⌡integralbt \
    〈angleleft 〉angleright ◊lozenge ♠spade ♣club ♥heart ♦diamond ﬀff ﬁfi ﬂfl ﬃffi ﬄffl";

/// The upper half of the encoding that a font has if it names none.
const STANDARD_ENCODING: &str = "\
    161:exclamdown 162:cent 163:sterling 164:fraction 165:yen 166:florin 167:section \
    168:currency 169:quotesingle 170:quotedblleft 171:guillemotleft 172:guilsinglleft \
    173:guilsinglright 174:fi 175:fl 177:endash 178:dagger 179:daggerdbl 180:periodcentered \
    182:paragraph 183:bullet 184:quotesinglbase 185:quotedblbase 186:quotedblright \
    187:guillemotright 188:ellipsis 189:perthousand 191:questiondown 193:grave 194:acute \
    195:circumflex 196:tilde 197:macron 198:breve 199:dotaccent 200:dieresis 202:ring \
    203:cedilla 205:hungarumlaut 206:ogonek 207:caron 208:emdash 225:AE 227:ordfeminine \
    232:Lslash 233:Oslash 234:OE 235:ordmasculine 241:ae 245:dotlessi 248:lslash 249:oslash \
    250:oe 251:germandbls";

/// Widths from space to tilde, in thousandths of an em.
const HELVETICA: &str = "\
    278 278 355 556 556 889 667 191 333 333 389 584 278 333 278 278 556 556 556 556 556 556 556 \
    556 556 556 278 278 584 584 584 556 1015 667 667 722 722 667 611 778 722 278 500 667 556 833 \
    722 778 667 778 722 667 611 722 667 944 667 667 611 278 278 278 469 556 333 556 556 500 556 \
    556 278 556 556 222 222 500 222 833 556 556 556 556 333 500 278 556 500 722 500 500 500 334 \
    260 334 584";
const HELVETICA_BOLD: &str = "\
    278 333 474 556 556 889 722 238 333 333 389 584 278 333 278 278 556 556 556 556 556 556 556 \
    556 556 556 333 333 584 584 584 611 975 722 722 722 722 667 611 778 722 278 556 722 611 833 \
    722 778 667 778 722 667 611 722 667 944 667 667 611 333 278 333 584 556 333 556 611 556 611 \
    556 333 611 611 278 278 556 278 889 611 611 611 611 389 556 333 611 556 778 556 556 500 389 \
    280 389 584";
const TIMES: &str = "\
    250 333 408 500 500 833 778 180 333 333 500 564 250 333 250 278 500 500 500 500 500 500 500 \
    500 500 500 278 278 564 564 564 444 921 722 667 667 722 611 556 722 722 333 389 722 611 889 \
    722 722 556 722 667 556 611 722 722 944 722 722 611 333 278 333 469 500 333 444 500 444 500 \
    444 333 500 500 278 278 500 278 778 500 500 500 500 333 389 278 500 500 722 500 500 444 480 \
    200 480 541";
const TIMES_BOLD: &str = "\
    250 333 555 500 500 1000 833 278 333 333 500 570 250 333 250 278 500 500 500 500 500 500 500 \
    500 500 500 333 333 570 570 570 500 930 722 667 722 722 667 611 778 778 389 500 778 667 944 \
    722 778 611 778 722 556 667 722 722 1000 722 722 667 333 278 333 581 500 333 500 556 444 556 \
    444 333 500 556 278 333 556 278 833 556 500 556 556 444 389 333 556 500 722 500 500 444 394 \
    220 394 520";

/// Also reads `uni20AC`, `u1F600`, variants such as `a.sc` and ligatures such as `f_i`.
pub(super) fn letters(name: &str) -> Option<String> {
    name.split('.').next()?.split('_').map(letter).collect()
}

fn letter(name: &str) -> Option<char> {
    let listed = |word: &str| {
        let mut rest = word.chars();
        rest.next().filter(|_| rest.as_str() == name)
    };
    match name {
        "space" => Some(' '),
        _ if name.len() == 1 => name.chars().next(),
        _ => NAMES.split(' ').find_map(listed).or_else(|| {
            let digits = name.strip_prefix("uni").or(name.strip_prefix('u'))?;
            char::from_u32(u32::from_str_radix(digits, 16).ok()?)
        }),
    }
}

pub(super) fn standard_encoding() -> impl Iterator<Item = (usize, &'static str)> {
    let entries = STANDARD_ENCODING.split(' ').filter_map(|entry| entry.split_once(':'));
    entries.filter_map(|(code, name)| Some((code.parse().ok()?, name)))
}

/// In ems, and a fair guess outside ASCII.
pub(super) fn standard_width(font: &str, code: usize) -> f64 {
    let widths = match (font.contains("Times"), font.contains("Bold")) {
        _ if font.contains("Courier") => return 0.6,
        (false, false) => HELVETICA,
        (false, true) => HELVETICA_BOLD,
        (true, false) => TIMES,
        (true, true) => TIMES_BOLD,
    };
    let width = code.checked_sub(32).and_then(|index| widths.split(' ').nth(index)?.parse().ok());
    width.unwrap_or(556.0) / 1000.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_form_of_name() {
        let names = ["A", "underscore", "udieresis", "uni20AC", "u1F600", "f_i", "seven.alt"];
        assert_eq!(names.map(|name| letters(name).unwrap()).concat(), "A_ü€😀fi7");
        assert_eq!([".notdef", "g42", ""].map(letters), [None, None, None]);
    }
}
