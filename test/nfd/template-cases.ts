// Templates that Helm, which has Go's text/template and sprig, runs too. One case is on each line.

export const DATA = {
  pci: {
    device: [
      { vendor: '10de', class: '0302', device: '2330' },
      { vendor: '10de', class: '0302', device: '20b5' },
      { vendor: '8086', class: '0200', device: '1593', sriov_totalvfs: '64' },
    ],
  },
  kernel: { version: { full: '6.8.0-45-generic', major: '6' } },
  name: 'Big Böx 9000',
  none: [],
};

const lines = (text) => text.trim().split('\n');

export const SOUND = [
  'a \n {{- 1 -}} \r\n b {{-3}} {{ 3  -}} c',
  'a {{- /* }} \n */ -}} b {{/* x */}} c',
  '{{ if\ntrue\n}}a{{ end }}{{ `a\n"b"\\` }} }} {',
  ...lines(String.raw`
{{ .name }} {{ $.kernel.version.major }} {{ (index .pci.device 1).device }} {{ (.kernel).version.full }}
{{ .pci }} {{ .none }} {{ list 1 "a" 1.5 true nil (list) (dict "b" 1 "a" nil) }}
{{ 0x1F }} {{ 0o17 }} {{ 017 }} {{ 0b11 }} {{ 1_000 }} {{ +4 }} {{ 'a' }} {{ '\n' }} {{ 'é' }} {{ 9223372036854775807 }}
{{ 1.0 }} {{ 1e3 }} {{ 1e6 }} {{ 1e21 }} {{ 123456.7 }} {{ 1234567.8 }} {{ .00001 }} {{ -0.5 }} {{ 1e-4 }}
{{ "a\tb\"\\\x41\101\u00e9\U0001F600\xc3\xa9" }} {{ "}}" }}
{{ $a := 1 }}{{ if true }}{{ $a = 2 }}{{ $a := 3 }}{{ $a }}{{ end }}{{ $a }}
{{ if $x := 0 }}a{{ else if $y := "" }}b{{ else }}c{{ $x }}{{ $y }}{{ end }}
{{ with .none }}a{{ else with .name }}{{ . }}{{ else }}c{{ end }}{{ with $n := .name }}{{ $n }}{{ end }}
{{ range $i, $d := .pci.device }}{{ $i }}:{{ $d.device }}:{{ .class }}:{{ $.name }} {{ end }}
{{ range $k, $v := .kernel.version }}{{ $k }}={{ $v }} {{ end }}{{ range $v := .kernel.version }}{{ $v }}{{ end }}
{{ range .none }}a{{ else }}b{{ end }}{{ range 0 }}a{{ else }}b{{ end }}{{ range -1 }}a{{ end }}{{ range first .none }}a{{ else }}c{{ end }}
{{ range $n := 9 }}{{ if eq $n 1 }}{{ continue }}{{ end }}{{ if eq . 4 }}{{ break }}{{ end }}{{ $n }}{{ end }}
{{ range 2 }}{{ range 3 }}{{ with . }}{{ break }}{{ end }}i{{ end }}o{{ end }}
{{ range 2 }}a{{ range 0 }}{{ else }}{{ break }}{{ end }}b{{ range 0 }}{{ else }}{{ continue }}{{ end }}c{{ end }}
{{ $i := 0 }}{{ $v := 0 }}{{ range $i, $v = list 5 6 }}{{ end }}{{ $i }}{{ $v }}
{{ define "down" }}{{ if . }}{{ $ }}{{ template "down" sub . 1 }}{{ end }}{{ end }}{{ template "down" 3 }}{{ template "down" }}
{{ block "b" .name }}[{{ . }}]{{ end }}{{ template "b" 1 }}
{{ and 1 0 (fail "x") }} {{ or "" "a" (fail "x") }} {{ and 1 2 }} {{ 3 | or 0 }} {{ 0 | and 1 }} {{ not "" }} {{ not .pci }}
{{ eq 1 2 1 }} {{ eq "a" "b" }} {{ ne 1 1 }} {{ lt "10" "9" }} {{ le 1 1 }} {{ gt 1.5 1.0 }} {{ ge 1 2 }} {{ eq nil nil }} {{ eq 1 nil }} {{ eq true true }}
{{ len .name }} {{ len .pci }} {{ .pci.device | len }} {{ index .name 5 }} {{ index .pci "device" 2 "class" }} {{ index (list 1) }} [{{ index (dict) "a" }}]
{{ print 1 2 "a" 3 "b" "c" nil 4 }}|{{ println 1 "a" }}|{{ print }}
{{ html "<a b='c'>&\"" }} {{ js "a'<b>=\n&é\\" }} {{ urlquery "a b/é~*" 1 }}
{{ printf "%d|%5d|%-5d|%05d|%+d|% d|%.3d|%06.3d|%05d" 1 2 3 4 5 6 7 8 -9 }}
{{ printf "%x|%X|%#x|%#X|%04x|%o|%#o|%b|%c|%q|%U|%x|%v|%+v" 255 255 255 255 10 8 8 5 65 65 233 -10 3 3 }}
{{ printf "%s|%5s|%-5s|%05s|%.2s|%q|%x|%X|%v|%4s" "a" "b" "c" "d" "éèe" "a\"\n\x01é'" "hi" "é" "v" "é" }}
{{ printf "%f|%.0f|%.0f|%.2f|%.2f|%6.1f|%06.1f|%+.1f|%e|%.1E|%g|%.3g|%.3g|%.2v|%f" 1.5 2.5 3.5 0.125 1.005 1.25 -1.75 1.0 1234.5 1250.0 1e7 1234.5 100.0 1.234 1e22 }}
{{ printf "%t|%v|%5t|%%|%v|%s|%d|%q|%v" true false true nil (list "a" "b") (list 1 2) (list "a") .kernel }}
{{ printf "%d|%s|%f|%d|%s|%z" "a" 1 1 1.5 nil 1 }} {{ printf "%d" }} {{ printf "a" 1 "b" }} {{ printf "%" }}
{{ printf "%[2]d %[1]d %d" 1 2 }} {{ printf "%*d|%-*d|%.*f|%*d|" 3 1 3 1 1 2.55 -3 1 }}
{{ .name | lower | replace " " "-" | trunc 8 }} {{ upper "aßé" }} {{ title "ab cd-ef g_h i1j é.é" }} {{ untitle "Ab CD e-F" }}
[{{ trim " \ta b\n" }}] {{ trimAll "-_" "_-a-b-" }} [{{ trimAll "a" "aaa" }}] {{ trimPrefix "a" "aab" }} {{ trimSuffix "b" "abb" }} {{ trimSuffix "" "a" }} {{ nospace " a b\t" }}
{{ contains "a" "ba" }} {{ hasPrefix "a" "ba" }} {{ hasSuffix "a" "ba" }} {{ replace "" "-" "ab" }} {{ replace "" "-" "" }} {{ replace "a" "$&" "aba" }} {{ repeat 3 "ab" }}
{{ substr 1 3 "abcd" }} {{ substr -1 2 "abcd" }} {{ substr 2 -1 "abcd" }} {{ substr 1 9 "abcd" }} {{ trunc -2 "abcd" }} {{ trunc -9 "ab" }} {{ trunc 9 "ab" }} [{{ trunc 0 "a" }}]
{{ abbrev 5 "abcdefg" }} {{ abbrev 3 "abcdefg" }} {{ abbrev 7 "abcdefg" }} {{ indent 2 "a\nb" }}{{ nindent 1 "a" }} {{ plural "a" "b" 1 }}{{ plural "a" "b" 0 }}
{{ cat "a" 1 nil (list 1) }} {{ quote "a\"" 1 nil }} {{ squote "a" 1 }} {{ toString 1.5 }} {{ toString nil }} {{ toStrings (list 1 nil "a") }}
{{ split "." "a.b" }} {{ (split "." "a.b")._1 }} {{ splitn "." 2 "a.b.c" }} {{ splitn "." 0 "a" }} {{ splitList "" "aé" }} {{ splitList "," "" | len }}
{{ join "-" (list 1 nil "a") }} {{ join "-" "a" }} [{{ join "-" nil }}] {{ sortAlpha (list 10 9 "B" "a") }} {{ sortAlpha "a" }}
{{ b64enc "é" }} {{ sha1sum "a" }} {{ sha256sum .name | trunc 8 }}
{{ int "12" }} {{ int "010" }} {{ int "0x1f" }} {{ int "08" }} {{ int "0302" }} {{ int "1.0" }} {{ int "1.5" }} {{ int "a" }} {{ int " 1" }} {{ int 2.9 }} {{ int true }} {{ int64 "-3" }} {{ int nil }} {{ int "" }} {{ int "22.04" }} {{ int "1.2.3" }}
{{ atoi "010" }} {{ atoi "-5" }} {{ atoi "1.0" }} {{ atoi "" }} {{ atoi "99999999999999999999999" }} {{ float64 "22.04" }} {{ float64 "a" }} {{ float64 3 }} {{ float64 "1e3" }}
{{ add 1 "2" 3.9 }} {{ add }} {{ add1 "1" }} {{ sub 1 3 }} {{ mul 2 "3" 4 }} {{ div -7 2 }} {{ mod -7 2 }} {{ max 1 "5" 2 }} {{ min 1 -5 }} {{ add 9223372036854775807 1 }}
{{ addf 0.1 0.2 }} {{ subf 1 0.9 }} {{ mulf 1.1 "1.1" }} {{ divf 2 3 }} {{ divf -2 3 }} {{ divf 25000 1000 }} {{ divf 1 8 2 }} {{ maxf 1 2.5 }} {{ minf 1 "0.5" }}
{{ floor 1.9 }} {{ ceil "1.1" }} {{ round 1.255 1 }} {{ round 2.5 0 }} {{ round -2.4 0 }} {{ round 1.26 1 0.7 }}
{{ until 3 }} {{ until -2 }} {{ untilStep 1 8 3 }} {{ untilStep 5 0 -2 }} {{ untilStep 0 5 -1 }} {{ untilStep 0 5 0 }}
{{ $l := list 1 2 3 }}{{ first $l }} {{ last $l }} {{ rest $l }} {{ initial $l }} {{ append $l 4 }} {{ prepend $l 0 }} {{ reverse $l }} {{ concat $l (tuple $l) }} {{ $l }} [{{ first list }}] {{ rest list }}
{{ uniq (list 1 "1" 1 "1" (list 1) (list 1) (dict "a" 1) (dict "a" 1) (dict "a" 2)) }} {{ without (list 1 2 "2") 2 }} {{ compact (list 0 "" "a" nil) }} {{ has 1 (list 1) }} {{ has "1" (list 1) }} {{ mustHas 1 nil }}
{{ slice (list 1 2 3) 1 }} {{ slice (list 1 2 3) 1 2 }} {{ mustSlice (list 1) }} [{{ slice list 1 }}] {{ slice (list 1 2 3) "1" (add 1 1) }}
{{ $d := dict "a" 1 "b" }}{{ $_ := set $d "c" 3 }}{{ $d }} {{ get $d "a" }}[{{ get $d "z" }}] {{ hasKey $d "b" }} {{ keys $d | sortAlpha }} {{ pick $d "a" "z" }} {{ omit $d "a" }} {{ unset $d "a" }} {{ $d.c }} {{ values (dict 1 2) }} {{ pluck "c" $d dict $d }}
{{ dig "a" "b" "no" (dict "a" (dict "b" 1)) }} {{ dig "a" "c" "no" (dict "a" dict) }}
{{ "" | default "a" }} {{ 0 | default 1 }} {{ default "a" "b" }} {{ default "a" }} {{ empty .none }} {{ coalesce 0 "" "a" }} {{ all 1 0 }} {{ any 1 0 }} {{ true | ternary "a" "b" }}
{{ kindOf 1 }} {{ kindOf .pci }} {{ kindOf nil }} {{ kindIs "slice" .none }} {{ deepEqual (list 1 (dict "a" 1)) (list 1 (dict "a" 1)) }}
{{ regexMatch "^(?i)big" .name }} {{ regexMatch "(" "a" }} {{ regexFind "[0-9]+" .name }} {{ regexFindAll "a*" "baaca" -1 }} {{ regexFindAll "." "aé😀" 2 }} {{ regexQuoteMeta "a.b+c-d" }}
{{ regexReplaceAll "(?P<n>\\d+)\\.(\\d+)(x)?" .kernel.version.full "$2-$n-$1x-$3-$$-$-$0" }} {{ regexReplaceAllLiteral "[^a-z]+" .name "$1" }} {{ regexReplaceAll "\\b|$" "a b" "|" }}
{{ regexSplit "[.-]" .kernel.version.full -1 }} {{ regexSplit "a" "banana" 2 }} {{ regexSplit "" "abc" -1 }} {{ regexSplit "a" "aba" -1 | len }} {{ regexSplit "a" "" -1 | len }} {{ regexSplit "a" "a" 0 }}
{{ list "a" "b" | join "," | upper | printf "%s-%s" "x" }} {{ (list 1|len) }} {{ 1 | print | }}
`),
];

export const FAULTY = lines(String.raw`
{{ }}
{{ range }}{{ end }}
{{ if 1 }}
{{ end }}
{{ else }}
{{ if 1 }}{{ else }}{{ else }}{{ end }}
{{ range 1 }}{{ else if 1 }}{{ end }}
{{ break }}
{{ 1
{{ "a }}
{{ "\d" }}
{{ (1 }}
{{ 1) }}
{{ /* a */ }}
{{/* a */ 1 }}
{{ 1x }}
{{ 99999999999999999999 }}
{{ $x }}
{{ $x = 1 }}
{{ $x := 1 }}{{ $x=2 }}
{{ if 1 }}{{ $x := 1 }}{{ end }}{{ $x }}
{{ $a, $b := 1 }}
{{ range $a, $b := 2 }}{{ end }}
{{ .kernel.version-full }}
{{ "a".b }}
{{ nil }}
{{ 1 2 }}
{{ 1 | 2 }}
{{ .name.first }}
{{ range .name }}{{ end }}
{{ template "nowhere" }}
{{ if 1 }}{{ define "a" }}{{ end }}{{ end }}
{{ eq 1 "1" }}
{{ eq 1 1.0 }}
{{ eq .none .none }}
{{ lt true false }}
{{ gt .kernel.version.major 5 }}
{{ len 1 }}
{{ index .none 0 }}
{{ index .pci.device -1 }}
{{ upper 1 }}
{{ upper "a" "b" }}
{{ upper nil }}
{{ repeat "1" "a" }}
{{ repeat -1 "a" }}
{{ substr 5 6 "a" }}
{{ slice "abc" 1 2 }}
{{ div 1 0 }}
{{ divf 1 0 }}
{{ first "a" }}
{{ ternary 1 2 "a" }}
{{ regexFind "(" "a" }}
{{ mustRegexMatch "(?=a)" "a" }}
{{ semverCompare ">1" "5.14.0-1.el9_4" }}
{{ semverCompare "new" "1" }}
{{ fail "no" }}
`);
