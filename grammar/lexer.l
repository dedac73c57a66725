/* Preprocessing tokens. Every byte matches some rule, and no rule reports an error. The class Lexer, in
   src/frontend/syntax, takes out line splices beforehand and gives each token its text and place. */

%option reentrant prefix="tilec_" extra-type="tilec::syntax::Lexer::Match*"
%option 8bit never-interactive nodefault noinput nounistd nounput noyywrap warn

%top{
#include "frontend/syntax/lexer.h"
}

%{
#include "grammar/parser.h"
#include "support/error.h"

namespace {

using Kind = tilec::syntax::Token::Kind;
using Match = tilec::syntax::Lexer::Match;
using Symbol = tilec::syntax::Parser::token;

/// A rule returns 1 for a token; Flex returns 0 at the end.
int token(Match* match, Kind kind, int symbol = Symbol::UNEXPECTED) {
  match->token.kind = kind;
  match->token.symbol = static_cast<uint8_t>(symbol);
  return 1;
}

int keyword(Match* match, int symbol) { return token(match, Kind::Keyword, symbol); }

int punctuator(Match* match, int symbol, std::string_view usual_spelling = {}) {
  match->token.text = usual_spelling;
  return token(match, Kind::Punctuator, symbol);
}

}  // namespace

#define YY_USER_ACTION          \
  yyextra->begin = yyextra->end; \
  yyextra->end += yyleng;
#define YY_FATAL_ERROR(message) tilec::support::internal_error(message)
%}

NO_BREAK_SPACE  \xC2\xA0
COMMENT_START   "/*"([^*]|\*+[^*/])*

/* C's preprocessing number, but with never three periods in a row, so that 0...N is a range. */
NUMBER          \.?[0-9](\.{0,2}([0-9A-Za-z_]|[eEpP][-+]))*

STRING_START    \"([^"\\\n]|\\.)*
CHARACTER_START '([^'\\\n]|\\.)*
NON_ASCII       [\xC2-\xDF][\x80-\xBF]|[\xE0-\xEF][\x80-\xBF]{2}|[\xF0-\xF4][\x80-\xBF]{3}

/* C's keywords that are reserved here but have no use. */
LEFT_OUT_C89    case|default|enum|extern|goto|register|switch|union|volatile
LEFT_OUT        {LEFT_OUT_C89}|_(Alignas|Alignof|Atomic|Complex|Generic|Imaginary|Noreturn|Thread_local)

%%

([ \t\f\v]|{NO_BREAK_SPACE})+            { yyextra->token.follows_space = true; }
"//".*|{COMMENT_START}\*+"/"             { yyextra->token.follows_space = true; }
\n                                       { yyextra->token.follows_space = yyextra->token.starts_line = true; }
{COMMENT_START}\**                       { return token(yyextra, Kind::OpenComment); }

"alloc_const"                            { return keyword(yyextra, Symbol::ALLOC_CONST); }
"auto"                                   { return keyword(yyextra, Symbol::AUTO); }
"bitcast"                                { return keyword(yyextra, Symbol::BITCAST); }
"break"                                  { return keyword(yyextra, Symbol::BREAK); }
"continue"                               { return keyword(yyextra, Symbol::CONTINUE); }
"do"                                     { return keyword(yyextra, Symbol::DO); }
"else"                                   { return keyword(yyextra, Symbol::ELSE); }
"for"                                    { return keyword(yyextra, Symbol::FOR); }
"if"                                     { return keyword(yyextra, Symbol::IF); }
"newaxis"                                { return keyword(yyextra, Symbol::NEWAXIS); }
"return"                                 { return keyword(yyextra, Symbol::RETURN); }
"sizeof"                                 { return keyword(yyextra, Symbol::SIZEOF); }
"static_assert"|"_Static_assert"         { return keyword(yyextra, Symbol::STATIC_ASSERT); }
"struct"                                 { return keyword(yyextra, Symbol::STRUCT); }
"typeof"                                 { return keyword(yyextra, Symbol::TYPEOF); }
"while"                                  { return keyword(yyextra, Symbol::WHILE); }

"void"                                   { return keyword(yyextra, Symbol::VOID); }
"bool"|"_Bool"                           { return keyword(yyextra, Symbol::BOOL); }
"char"                                   { return keyword(yyextra, Symbol::CHAR); }
"short"                                  { return keyword(yyextra, Symbol::SHORT); }
"int"                                    { return keyword(yyextra, Symbol::INT); }
"long"                                   { return keyword(yyextra, Symbol::LONG); }
"signed"                                 { return keyword(yyextra, Symbol::SIGNED); }
"unsigned"                               { return keyword(yyextra, Symbol::UNSIGNED); }
"float"                                  { return keyword(yyextra, Symbol::FLOAT); }
"double"                                 { return keyword(yyextra, Symbol::DOUBLE); }

"const"                                  { return keyword(yyextra, Symbol::CONST); }
"tunable"                                { return keyword(yyextra, Symbol::TUNABLE); }
"kernel"|"__global__"                    { return keyword(yyextra, Symbol::KERNEL); }
"restrict"|"__noalias"                   { return keyword(yyextra, Symbol::RESTRICT); }
"read_only"|"__readonly"                 { return keyword(yyextra, Symbol::READ_ONLY); }
"write_only"|"__writeonly"               { return keyword(yyextra, Symbol::WRITE_ONLY); }
"align"|"__aligned"                      { return keyword(yyextra, Symbol::ALIGN); }
"multiple_of"                            { return keyword(yyextra, Symbol::MULTIPLE_OF); }
"retune"|"__retune"                      { return keyword(yyextra, Symbol::RETUNE); }
"static"                                 { return keyword(yyextra, Symbol::STATIC); }
"inline"                                 { return keyword(yyextra, Symbol::INLINE); }
"typedef"                                { return keyword(yyextra, Symbol::TYPEDEF); }
"__multipleof"                           { return keyword(yyextra, Symbol::TRITON_MULTIPLE_OF); }
"__constant__"                           { return keyword(yyextra, Symbol::CONSTANT); }

{LEFT_OUT}                               { return keyword(yyextra, Symbol::UNEXPECTED); }

"("                                      { return punctuator(yyextra, Symbol::LEFT_PARENTHESIS); }
")"                                      { return punctuator(yyextra, Symbol::RIGHT_PARENTHESIS); }
"["                                      { return punctuator(yyextra, Symbol::LEFT_BRACKET); }
"]"                                      { return punctuator(yyextra, Symbol::RIGHT_BRACKET); }
"{"                                      { return punctuator(yyextra, Symbol::LEFT_BRACE); }
"}"                                      { return punctuator(yyextra, Symbol::RIGHT_BRACE); }
","                                      { return punctuator(yyextra, Symbol::COMMA); }
";"                                      { return punctuator(yyextra, Symbol::SEMICOLON); }
":"                                      { return punctuator(yyextra, Symbol::COLON); }
"?"                                      { return punctuator(yyextra, Symbol::QUESTION); }
"."                                      { return punctuator(yyextra, Symbol::PERIOD); }
"->"                                     { return punctuator(yyextra, Symbol::ARROW); }
"..."                                    { return punctuator(yyextra, Symbol::ELLIPSIS); }
"@"                                      { return punctuator(yyextra, Symbol::AT); }
"+"                                      { return punctuator(yyextra, Symbol::PLUS); }
"-"                                      { return punctuator(yyextra, Symbol::MINUS); }
"*"                                      { return punctuator(yyextra, Symbol::STAR); }
"/"                                      { return punctuator(yyextra, Symbol::SLASH); }
"%"                                      { return punctuator(yyextra, Symbol::PERCENT); }
"&"                                      { return punctuator(yyextra, Symbol::AMPERSAND); }
"|"                                      { return punctuator(yyextra, Symbol::BAR); }
"^"                                      { return punctuator(yyextra, Symbol::CARET); }
"~"                                      { return punctuator(yyextra, Symbol::TILDE); }
"!"                                      { return punctuator(yyextra, Symbol::EXCLAMATION); }
"++"                                     { return punctuator(yyextra, Symbol::INCREMENT); }
"--"                                     { return punctuator(yyextra, Symbol::DECREMENT); }
"<<"                                     { return punctuator(yyextra, Symbol::SHIFT_LEFT); }
">>"                                     { return punctuator(yyextra, Symbol::SHIFT_RIGHT); }
"<"                                      { return punctuator(yyextra, Symbol::LESS); }
">"                                      { return punctuator(yyextra, Symbol::GREATER); }
"<="                                     { return punctuator(yyextra, Symbol::LESS_EQUAL); }
">="                                     { return punctuator(yyextra, Symbol::GREATER_EQUAL); }
"=="                                     { return punctuator(yyextra, Symbol::EQUAL); }
"!="                                     { return punctuator(yyextra, Symbol::NOT_EQUAL); }
"&&"                                     { return punctuator(yyextra, Symbol::AND); }
"||"                                     { return punctuator(yyextra, Symbol::OR); }
"="                                      { return punctuator(yyextra, Symbol::ASSIGN); }
([-+*/%&|^]|"<<"|">>")"="                { return punctuator(yyextra, Symbol::COMPOUND_ASSIGN); }
"#"|"##"                                 { return punctuator(yyextra, Symbol::UNEXPECTED); }

    /* C's digraphs. */
"<:"                                     { return punctuator(yyextra, Symbol::LEFT_BRACKET, "["); }
":>"                                     { return punctuator(yyextra, Symbol::RIGHT_BRACKET, "]"); }
"<%"                                     { return punctuator(yyextra, Symbol::LEFT_BRACE, "{"); }
"%>"                                     { return punctuator(yyextra, Symbol::RIGHT_BRACE, "}"); }
"%:"                                     { return punctuator(yyextra, Symbol::UNEXPECTED, "#"); }
"%:%:"                                   { return punctuator(yyextra, Symbol::UNEXPECTED, "##"); }

[A-Za-z_][A-Za-z0-9_]*                   { return token(yyextra, Kind::Identifier, Symbol::NAME); }
{NUMBER}/"..."                           { return token(yyextra, Kind::Number, Symbol::NUMBER); }
{NUMBER}\.{0,2}                          { return token(yyextra, Kind::Number, Symbol::NUMBER); }
{STRING_START}\"                         { return token(yyextra, Kind::String, Symbol::STRING); }
{CHARACTER_START}'                       { return token(yyextra, Kind::Character, Symbol::CHARACTER); }
{STRING_START}|{CHARACTER_START}         { return token(yyextra, Kind::OpenQuote); }
{NON_ASCII}|.                            { return token(yyextra, Kind::Stray); }

%%
