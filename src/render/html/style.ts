import { Markup } from './markup.js';

// Series colours are Okabe and Ito's, darkened or lightened to stand out from each background.
const LIGHT = `--page:#fff;--panel:#f5f6f8;--ink:#181c22;--soft:#59626e;--line:#d9dde3;--link:#0b62a8;--bad:#b93a06;
--caution:#8a5d00;--shade:#f0b4002e;--quiet:#d3d8df;--firm:#5b6b80;
--s0:#0072b2;--s1:#d55e00;--s2:#008a64;--s3:#b85c94;--s4:#a87b00;--s5:#3b3f46;`;
const DARK = `--page:#13161b;--panel:#1c2129;--ink:#e7eaee;--soft:#a0a9b5;--line:#343b46;--link:#7dbdf2;--bad:#ff8f5e;
--caution:#ecc35a;--shade:#f0c0402e;--quiet:#39414d;--firm:#93a4bb;
--s0:#56b4e9;--s1:#ff8a3d;--s2:#2fc79b;--s3:#e397c4;--s4:#f0e442;--s5:#d5d9df;`;

export const STYLE = new Markup(`
:root{${LIGHT}color-scheme:light dark}
@media screen and (prefers-color-scheme:dark){:root{${DARK}}}
*{box-sizing:border-box}
body{margin:0 auto;max-width:1120px;padding:24px 24px 56px;background:var(--page);color:var(--ink);
font:15px/1.5 Inter,system-ui,sans-serif;overflow-wrap:anywhere}
a{color:var(--link);text-underline-offset:2px}
h1{font-size:24px;line-height:1.2;margin:0}
h2{font-size:19px;margin:44px 0 12px;padding-top:14px;border-top:1px solid var(--line)}
h3,summary,figcaption b{font-size:15px;font-weight:600;margin:0}
header{display:flex;flex-wrap:wrap;gap:2px 16px;align-items:baseline;justify-content:space-between}
header p,.note,small{color:var(--soft);font-size:13px;font-weight:400;margin:0}
.note{margin:6px 0 0}
#finding{margin:14px 0 20px;padding:14px 18px;background:var(--panel);border-left:4px solid var(--link);border-radius:4px}
#finding.unusable,#finding.adverse{border-color:var(--bad)}
#finding p{margin:8px 0 0;font-size:14px}
#finding ul{margin:8px 0 0;padding-left:18px;font-size:14px}
#finding .standing{color:var(--soft)}
#finding .premise{padding-left:10px;border-left:3px solid var(--caution)}
#finding .claim+.claim{margin-top:8px}
#finding .claim{margin:0;font-size:18px;line-height:1.42}
#finding strong{font-weight:600}
.verb{font-weight:400}
.flag{color:var(--bad)}
#warnings{margin:20px 0;padding:2px 18px;border-left:4px solid var(--caution)}
#warnings h2{font-size:15px;margin:0;padding:0;border:0}
#warnings ul{margin:4px 0 0;padding-left:18px;font-size:14px}
#warnings li{margin:3px 0}
nav{display:flex;flex-wrap:wrap;gap:2px 16px;margin-top:8px;font-size:14px}
.table{margin:20px 0}
.table+.note{margin-top:-18px}
details.table{margin:8px 0}
details.table[open]{margin-bottom:20px}
summary{cursor:pointer}
.scroll{overflow-x:auto}
.scroll::before{content:"More columns: scroll sideways →";display:block;position:sticky;left:0;height:0;
visibility:hidden;color:var(--caution);font-size:12px}
@keyframes overflows{from,to{height:20px;visibility:visible}}
@supports (animation-timeline:scroll()){.scroll::before{animation:overflows linear both;animation-timeline:scroll(nearest inline)}}
@supports not (animation-timeline:scroll()){@media screen and (max-width:820px){
:not(.cards)>.scroll::before{content:"Scroll sideways if columns are cut off →";height:20px;visibility:visible}}}
table{width:100%;border-collapse:collapse;margin-top:4px;font-size:14px;line-height:1.3;font-variant-numeric:tabular-nums}
th,td{padding:5px 8px;text-align:left;vertical-align:top;font-weight:400;overflow-wrap:break-word}
tr>:first-child{padding-left:0}
tr>:last-child{padding-right:0}
thead th{color:var(--soft);font-size:13px;vertical-align:bottom;border-bottom:1px solid var(--soft)}
tbody tr+tr>*{border-top:1px solid var(--line)}
tbody .more>*{border-top:0!important;padding-top:0}
tr.bad{background:color-mix(in srgb,var(--bad) 10%,transparent)}
tr.bad>th{color:var(--bad);font-weight:600}
tr.bad>th::before{content:"▲ "}
tr:target{background:var(--panel)}
.n{text-align:right;white-space:nowrap}
.n+:not(.n){padding-left:20px}
.long{overflow-wrap:anywhere;min-width:11em}
td small,th small{display:block;font-size:12px}
.cards table{table-layout:fixed}
.cards tr>*{text-align:right;white-space:normal}
.cards tr>:first-child{text-align:left}
.cards thead th:first-child{width:27%}
.cards tbody{font-size:15px}
.cards tbody th{font-weight:600;overflow-wrap:anywhere}
.cards tbody th a{color:inherit;text-decoration-color:var(--line)}
.cards .more{font-size:13px;color:var(--soft)}
.sheet h2{margin:0;padding:0;border:0}
.sheet tr>*{padding:3px 10px;text-align:right}
.sheet tr>:first-child{padding-left:0;text-align:left;min-width:8.5em}
.sheet thead tr>*{border-bottom:1px solid var(--soft);color:var(--ink);font-size:15px;font-weight:600;vertical-align:top}
.sheet td a{color:inherit;text-decoration:none;white-space:nowrap}
.sheet td a:hover,.sheet td a:focus{text-decoration:underline}
.sheet td small{white-space:normal;min-width:6.6em}
.sheet .band th{padding-top:16px;color:var(--soft);font-size:13px}
.sheet .band span{position:sticky;left:0;display:block;max-width:calc(100vw - 48px)}
.sheet .band b{margin-right:6px;color:var(--ink);font-size:15px}
.sheet .key>*{font-weight:600}
.sheet .part>th:first-child{padding-left:14px}
.sheet .chosen{background:color-mix(in srgb,var(--link) 10%,transparent)}
.sheet .beyond{background:color-mix(in srgb,var(--bad) 10%,transparent);color:var(--bad)}
.sheet .beyond a::before{content:"▲ "}
.sheet .names td{font-size:13px;font-weight:600}
@media (min-width:821px){.roomy td small{display:inline-block;min-width:7.6em}}
.figures{display:grid;grid-template-columns:1fr 1fr;gap:32px 48px;margin:16px 0 24px}
figure{margin:0;min-width:0}
.panels svg{display:block;width:100%;height:auto;font:11px Inter,system-ui,sans-serif;overflow:visible}
figcaption{margin-bottom:6px}
figcaption small{display:block}
.keys{display:flex;flex-wrap:wrap;gap:0 14px;margin:0 0 4px;padding:0;list-style:none;font-size:13px}
.keys li{display:flex}
.keys svg{flex:none;margin:3px 5px 0 0}
.source,.source summary{font-size:12px;font-weight:400}
code{font-size:.92em}
.source a{color:inherit}
dl{columns:24em;column-gap:48px;margin:0;font-size:14px}
dl div{break-inside:avoid;padding-bottom:8px}
dt{font-weight:600}
dd{margin:0}
.patterns{position:absolute}
pre{margin:8px 0;padding:12px;background:var(--panel);font-size:12.5px;white-space:pre-wrap}
@media print,(min-width:821px){
figure:last-child:nth-child(odd){grid-column:1/-1;display:grid;grid-template:auto auto 1fr/1fr 1fr;column-gap:48px}
figure:last-child:nth-child(odd) figcaption{grid-column:1/-1}
figure:last-child:nth-child(odd) .panels{grid-area:2/1/4}
figure:last-child:nth-child(odd) .keys{flex-direction:column;margin-top:24px}
}
@media screen and (max-width:820px){.figures{grid-template-columns:minmax(0,560px)}}
@media screen and (max-width:640px){
body{padding:16px 14px 40px}
#finding{padding:10px 12px}
#finding .claim{font-size:16px}
#warnings{padding:0 0 0 12px}
nav{font-size:13px;gap:0 12px}
.sheet tr:not(.band)>:first-child{position:sticky;left:0;background:var(--page);font-size:13px}
.sheet tr>*{padding:3px 6px}
.cards table,.cards tbody{display:block}
.cards thead{display:none}
.cards tr{display:grid;grid-template-columns:repeat(12,1fr);gap:4px;padding:8px 0;border-top:1px solid var(--line)}
.cards tr.more{border:0;padding-top:0}
.cards tbody tr>*{padding:0;border:0;text-align:left;white-space:normal}
.cards tbody th{grid-column:1/-1}
.cards td{grid-column:span 4}
.cards tr:has(>:nth-child(8)) td:nth-child(n+5){grid-column:span 3}
.cards td:empty{display:none}
.cards td::before{content:attr(data-label);display:block;color:var(--soft);font-size:12px}
}
@media print{
body{max-width:none;padding:0;zoom:.68}
nav{display:none}
a{color:inherit;text-decoration:none}
.scroll{overflow:visible}
figure,tr{break-inside:avoid}
h2,h3,summary{break-after:avoid}
::details-content{content-visibility:visible}
}`);
