/* The grammar: LALR(1), with no conflicts.

   What it calls is in src/frontend/syntax. `feed` hands over the preprocessed tokens and knows which names are types;
   `tree` makes the nodes; `recovery` words a syntax error and picks the place to go on from. A location is a span of
   token numbers, so tokens need no values. */

%require "3.8"
%language "c++"
%expect 0
%locations
%define api.namespace {tilec::syntax}
%define api.parser.class {Parser}
%define api.location.type {Span}
%define api.token.raw
%define api.value.type variant
%define api.value.automove
%define parse.error custom
%param {TokenFeed& feed}
%parse-param {TreeBuilder& tree} {Recovery& recovery}

%code requires {
#include <optional>
#include <string>
#include <vector>

#include "frontend/syntax/ast.h"
#include "frontend/syntax/span.h"

namespace tilec::syntax {
class Recovery;
class TokenFeed;
class TreeBuilder;
}
}

%code {
#include <algorithm>
#include <array>
#include <utility>

#include "frontend/syntax/recovery.h"
#include "frontend/syntax/token_feed.h"
#include "frontend/syntax/tree_builder.h"
#include "support/error.h"

/* Recovery has moved the feed, so the token that the parser holds is stale. */
#define RESUME(span)            \
  (span).end = feed.position(); \
  yyclearin;                    \
  yyerrok

namespace tilec::syntax {
namespace {

using Op = BinaryOperator;
using Kind = Specifier::Kind;
using EntryKind = SubscriptEntry::Kind;

int yylex(Parser::value_type*, Span* span, TokenFeed& feed) { return feed.next(*span); }

template <typename T>
std::vector<T> append(std::vector<T> list, std::type_identity_t<T> item) {
  list.push_back(std::move(item));
  return list;
}

}  // namespace
}  // namespace tilec::syntax
}

/* Each NAME is followed by IS_TYPE or IS_VALUE. The parser asks for that only after it has taken the name, by when
   every declaration and every end of scope before it has been reduced. */
%token NAME IS_TYPE IS_VALUE
%token NUMBER CHARACTER STRING COMPOUND_ASSIGN UNROLL_BEGIN UNROLL_END
/* INVALID stands for an expression whose error is already reported. UNEXPECTED is in no rule. */
%token INVALID UNEXPECTED
%token ALLOC_CONST "alloc_const" BITCAST "bitcast" BREAK "break" CONTINUE "continue" DO "do" ELSE "else" FOR "for"
%token IF "if" NEWAXIS "newaxis" RETURN "return" SIZEOF "sizeof" STATIC_ASSERT "static_assert" WHILE "while"
/* The words that can start a declaration: TokenFeed takes them to be those from AUTO to CONSTANT. */
%token AUTO "auto" STRUCT "struct" TYPEOF "typeof" VOID "void" BOOL "bool" CHAR "char" SHORT "short" INT "int"
%token LONG "long" SIGNED "signed" UNSIGNED "unsigned" FLOAT "float" DOUBLE "double" CONST "const" TUNABLE "tunable"
%token KERNEL "kernel" RESTRICT "restrict" READ_ONLY "read_only" WRITE_ONLY "write_only" ALIGN "align"
%token MULTIPLE_OF "multiple_of" TRITON_MULTIPLE_OF "__multipleof" RETUNE "retune" STATIC "static" INLINE "inline"
%token TYPEDEF "typedef" CONSTANT "__constant__"
%token LEFT_PARENTHESIS "(" RIGHT_PARENTHESIS ")" LEFT_BRACKET "[" RIGHT_BRACKET "]" LEFT_BRACE "{" RIGHT_BRACE "}"
%token COMMA "," SEMICOLON ";" COLON ":" QUESTION "?" PERIOD "." ARROW "->" ELLIPSIS "..." AT "@" PLUS "+" MINUS "-"
%token STAR "*" SLASH "/" PERCENT "%" AMPERSAND "&" BAR "|" CARET "^" TILDE "~" EXCLAMATION "!" INCREMENT "++"
%token DECREMENT "--" SHIFT_LEFT "<<" SHIFT_RIGHT ">>" LESS "<" GREATER ">" LESS_EQUAL "<=" GREATER_EQUAL ">="
%token EQUAL "==" NOT_EQUAL "!=" AND "&&" OR "||" ASSIGN "="

%type <Name> name type_name value_name
%type <Specifier> specifier
%type <Specifier::Kind> plain_specifier promise
%type <Specifiers> specifiers some_specifiers
%type <BaseType> base outer_base named_base basic_base single_type unknown_base
%type <StructDefinition*> struct_head struct_members
%type <std::vector<Pointer>> pointers
%type <Declarator> declarator parameter_declarator
%type <InitDeclarator> init_declarator
%type <TypeName*> type
%type <Declaration*> declarators outer_declarators member_declarators
%type <Function*> function_start function_head function_tail
%type <std::vector<Parameter>> parameters
%type <std::vector<const Expression*>> shape some_shape arguments optional_arguments initializers
%type <Expression*> expression optional_expression assignment optional_assignment cast unary postfix primary
%type <Expression*> initializer condition default_value
%type <UnaryOperator> prefix_operator
%type <SubscriptEntry> entry
%type <std::vector<SubscriptEntry>> entries
%type <std::string> strings
%type <Statement*> outer_item declaration static_assertion statement plain_statement simple_statement block
%type <Statement*> expression_statement if_arms loop for_init
%type <Loop> for_header
%type <std::vector<const Statement*>> items

%precedence WITHOUT_ELSE
%precedence "else"
%right "=" COMPOUND_ASSIGN
%right "?" ":"
%left "||"
%left "&&"
%left "|"
%left "^"
%left "&"
%left "==" "!="
%left "<" ">" "<=" ">="
%left "<<" ">>"
%left "+" "-"
%left "*" "/" "%"
%left "@"
%nonassoc "..."

%%

file
  : %empty
  | file outer_item                   { tree.add_to_file($2); }
  | file ";"
  | file error                        { tree.add_to_file(recovery.skip_file_item(@1.end)); RESUME(@$); }
  ;

outer_item
  : outer_declarators ";"             { $$ = tree.declaration($1, @$); }
  | base ";"                          { $$ = tree.declaration(tree.begin_declaration($1), @$); }
  | static_assertion                  { $$ = $1; }
  | function_tail block               { $$ = tree.function($1, $2, @$); }
  | function_tail ";"                 { $$ = tree.function($1, nullptr, @$); }
  ;

/* Names */

type_name:  NAME IS_TYPE              { $$ = feed.name(@1); } ;
value_name: NAME IS_VALUE             { $$ = feed.name(@1); } ;

name
  : type_name                         { $$ = $1; }
  | value_name                        { $$ = $1; }
  ;

/* Types. A base has exactly one type, so a name after it is the declarator's, even if it is a type's name. */

base
  : named_base                        { $$ = $1; }
  | basic_base                        { $$ = tree.finish_basic($1, @1); }
  ;

/* Where no expression can stand, any name is taken for a type, and the checker says what is wrong with it. */
outer_base
  : base                              { $$ = $1; }
  | unknown_base                      { $$ = $1; }
  ;

unknown_base
  : value_name                        { $$ = tree.base(NamedType{$1}, @1); }
  | unknown_base specifier            { $$ = tree.add_specifiers($1, {$2}); }
  ;

named_base
  : single_type                       { $$ = $1; }
  | some_specifiers single_type       { $$ = tree.add_specifiers($2, $1); }
  | some_specifiers value_name        { $$ = tree.add_specifiers(tree.base(NamedType{$2}, @2), $1); }
  | named_base specifier              { $$ = tree.add_specifiers($1, {$2}); }
  ;

basic_base
  : basic_word                        { $$ = tree.base(BasicType{}, @1); }
  | some_specifiers basic_word        { $$ = tree.add_specifiers(tree.base(BasicType{}, @2), $1); }
  | basic_base basic_word             { $$ = $1; $$.range.end = feed.range(@2).end; }
  | basic_base specifier              { $$ = tree.add_specifiers($1, {$2}); }
  ;

basic_word: "void" | "bool" | "char" | "short" | "int" | "long" | "signed" | "unsigned" | "float" | "double" ;

single_type
  : type_name                         { $$ = tree.base(NamedType{$1}, @$); }
  | "auto"                            { $$ = tree.base(AutoType{}, @$); }
  | "typeof" "(" expression ")"       { $$ = tree.base(TypeofExpression{$3}, @$); }
  | "typeof" "(" type ")"             { $$ = tree.base(TypeofType{$3}, @$); }
  | "struct" name                     { $$ = tree.base(NamedType{$2, true}, @$); }
  | struct_members "}"                { $$ = tree.finish_struct($1, @$); recovery.after_struct(); }
  ;

struct_head
  : "struct" name "{"                 { $$ = tree.begin_struct($2); }
  | "struct" "{"                      { $$ = tree.begin_struct({{}, feed.range(@1)}); }
  ;

struct_members
  : struct_head                       { $$ = $1; }
  | struct_members member_declarators ";"
                                      { $$ = $1; tree.add_members(*$$, $2, @2); }
  | struct_members error              { $$ = $1; $$->members.push_back(recovery.skip_member(@1.end)); RESUME(@$); }
  ;

member_declarators
  : outer_base declarator specifiers  { $$ = tree.begin_declaration($1); tree.add_member(*$$, $2, $3); }
  | member_declarators "," declarator specifiers
                                      { $$ = $1; tree.add_member(*$$, $3, $4); }
  ;

specifiers
  : %empty                            {}
  | some_specifiers                   { $$ = $1; }
  ;

some_specifiers
  : specifier                         { $$ = {$1}; }
  | some_specifiers specifier         { $$ = append($1, $2); }
  ;

specifier
  : plain_specifier                   { $$ = {$1, feed.range(@$)}; }
  | promise "(" assignment ")"        { $$ = {$1, feed.range(@$), $3}; }
  ;

plain_specifier
  : "const"                           { $$ = Kind::Const; }
  | "tunable"                         { $$ = Kind::Tunable; }
  | "kernel"                          { $$ = Kind::Kernel; }
  | "restrict"                        { $$ = Kind::Restrict; }
  | "read_only"                       { $$ = Kind::ReadOnly; }
  | "write_only"                      { $$ = Kind::WriteOnly; }
  | "retune"                          { $$ = Kind::Retune; }
  | "__constant__"                    { $$ = Kind::Constant; }
  | "static"                          { $$ = Kind::Static; }
  | "inline"                          { $$ = Kind::Inline; }
  | "typedef"                         { $$ = Kind::Typedef; }
  ;

promise
  : "align"                           { $$ = Kind::Align; }
  | "multiple_of"                     { $$ = Kind::MultipleOf; }
  | "__multipleof"                    { $$ = Kind::TritonMultipleOf; }
  ;

pointers
  : %empty                            {}
  | pointers "*" specifiers           { $$ = append($1, {feed.range(@2), $3}); }
  ;

shape
  : %empty                            {}
  | some_shape                        { $$ = $1; }
  ;

some_shape
  : "[" arguments "]"                 { $$ = $2; }
  | some_shape "[" arguments "]"      { $$ = $1; for (const Expression* extent : $3) $$.push_back(extent); }
  ;

type: base pointers shape             { $$ = tree.type($1, {.pointers = $2, .shape = $3}, @$); } ;

/* Declarations */

declarator: pointers name shape       { $$ = {.pointers = $1, .name = $2, .shape = $3}; } ;

init_declarator
  : declarator specifiers             { $$ = {$1}; $$.declarator.trailing = $2; }
  | declarator specifiers "=" initializer
                                      { $$ = {$1, $4}; $$.declarator.trailing = $2; }
  | declarator specifiers "=" "alloc_const" type
                                      { $$ = {$1, tree.expression(AllocConst{$5}, {@4.begin, @5.end})};
                                        $$.declarator.trailing = $2; }
  ;

initializer
  : assignment                        { $$ = $1; }
  | "{" initializers "}"              { $$ = tree.expression(InitializerList{$2}, @$); }
  | "{" initializers "," "}"          { $$ = tree.expression(InitializerList{$2}, @$); }
  ;

initializers
  : initializer                       { $$ = {$1}; }
  | initializers "," initializer      { $$ = append($1, $3); }
  ;

declarators
  : base init_declarator              { $$ = tree.begin_declaration($1); tree.add_declarator(*$$, $2); }
  | declarators "," init_declarator   { $$ = $1; tree.add_declarator(*$$, $3); }
  ;

outer_declarators
  : outer_base init_declarator        { $$ = tree.begin_declaration($1); tree.add_declarator(*$$, $2); }
  | outer_declarators "," init_declarator
                                      { $$ = $1; tree.add_declarator(*$$, $3); }
  ;

declaration
  : declarators ";"                   { $$ = tree.declaration($1, @$); }
  | base ";"                          { $$ = tree.declaration(tree.begin_declaration($1), @$); }
  | static_assertion                  { $$ = $1; }
  ;

static_assertion
  : "static_assert" "(" assignment ")" ";"
                                      { $$ = tree.statement(StaticAssert{$3}, @$); }
  | "static_assert" "(" assignment "," strings ")" ";"
                                      { $$ = tree.statement(StaticAssert{$3, $5}, @$); }
  ;

/* Functions */

function_start: outer_base declarator "("
                                      { $$ = tree.begin_function($1, $2); } ;

function_head
  : function_start ")"                { $$ = $1; }
  | function_start parameters ")"     { $$ = $1; $$->parameters = $2; }
  | function_start error              { $$ = $1; tree.spoil(*$$); recovery.skip_parentheses(@1.end - 1); RESUME(@$); }
  ;

function_tail
  : function_head                     { $$ = $1; }
  | function_tail specifier           { $$ = $1; $$->declarator.trailing.push_back($2); }
  | function_tail name "(" arguments ")"
                                      { $$ = $1; tree.set_grid(*$$, $2, $4, {@2.begin, @5.end}); }
  ;

parameters
  : outer_base parameter_declarator default_value
                                      { $$.push_back(tree.parameter({$1, $2, $3}, @$)); }
  | parameters "," outer_base parameter_declarator default_value
                                      { $$ = append($1, tree.parameter({$3, $4, $5}, {@3.begin, @5.end})); }
  ;

parameter_declarator
  : declarator specifiers             { $$ = $1; $$.trailing = $2; }
  | pointers "&" name shape specifiers
                                      { $$ = {$1, true, $3, $4, $5}; }
  | pointers "&" shape specifiers     { $$ = {$1, true, {}, $3, $4}; }
  | pointers some_shape specifiers    { $$ = {$1, false, {}, $2, $3}; }
  | pointers                          { $$ = {$1}; }
  ;

default_value
  : %empty                            { $$ = nullptr; }
  | "=" assignment                    { $$ = $2; }
  ;

/* Statements */

block: block_start items "}"          { feed.scopes().close(); $$ = tree.statement(Block{$2}, @$); } ;

block_start: "{"                      { feed.scopes().open(Scopes::Kind::Block); } ;

items
  : %empty                            {}
  | items declaration                 { $$ = append($1, $2); }
  | items statement                   { $$ = append($1, $2); }
  | items error                       { $$ = append($1, recovery.skip_statement(@1.end)); RESUME(@$); }
  ;

statement
  : plain_statement                   { $$ = $1; }
  | if_arms %prec WITHOUT_ELSE        { $$ = tree.finish_if($1, nullptr, @$); }
  | if_arms "else" plain_statement    { $$ = tree.finish_if($1, $3, @$); }
  ;

/* Left recursion keeps a chain of `else if` off the parser's stack. */
if_arms
  : "if" condition statement          { $$ = tree.statement(If{{{$2, $3}}}, @$); }
  | if_arms "else" "if" condition statement
                                      { $$ = $1; std::get<If>($$->node).arms.push_back({$4, $5}); }
  ;

plain_statement
  : simple_statement                  { $$ = $1; }
  | "@" name simple_statement         { $$ = tree.statement(Masked{tree.identifier($2, @2), $3}, @$); }
  | "@" condition simple_statement    { $$ = tree.statement(Masked{$2, $3}, @$); }
  | loop                              { $$ = $1; }
  | UNROLL_BEGIN optional_assignment UNROLL_END loop
                                      { $$ = $4; std::get<Loop>($$->node).unroll = {$2, feed.range(@1)}; }
  | "break" ";"                       { $$ = tree.statement(Break{}, @$); }
  | "continue" ";"                    { $$ = tree.statement(Continue{}, @$); }
  | "return" optional_expression ";"  { $$ = tree.statement(Return{$2}, @$); }
  ;

simple_statement
  : block                             { $$ = $1; }
  | expression_statement              { $$ = $1; }
  | ";"                               { $$ = tree.statement(Block{}, @$); }
  ;

expression_statement: expression ";"  { $$ = tree.statement(ExpressionStatement{$1}, @$); } ;

condition
  : "(" expression ")"                { $$ = $2; }
  | "(" error                         { $$ = tree.expression(recovery.skip_parentheses(@1.begin), @1); RESUME(@$); }
  ;

loop
  : "while" condition statement       { $$ = tree.loop({.condition = $2}, Loop::Kind::While, $3, @$); }
  | "do" statement "while" condition ";"
                                      { $$ = tree.loop({.condition = $4}, Loop::Kind::DoWhile, $2, @$); }
  | for_header statement              { feed.scopes().close(); $$ = tree.loop($1, Loop::Kind::For, $2, @$); }
  | "static" for_header statement     { feed.scopes().close();
                                        $$ = tree.loop($2, Loop::Kind::StaticFor, $3, @$); }
  ;

for_header
  : for_start for_init optional_expression ";" optional_expression ")"
                                      { $$ = {.init = $2, .condition = $3, .step = $5}; }
  | for_start error                   { $$ = {.init = tree.statement(recovery.skip_parentheses(@1.end - 1), @1),
                                              .condition = tree.expression(Invalid{}, @1)};
                                        RESUME(@$); }
  ;

for_start: "for" "("                  { feed.scopes().open(Scopes::Kind::Header); } ;

for_init
  : declarators ";"                   { $$ = tree.declaration($1, @$); }
  | expression_statement              { $$ = $1; }
  | ";"                               { $$ = nullptr; }
  ;

/* Expressions */

optional_expression
  : %empty                            { $$ = nullptr; }
  | expression                        { $$ = $1; }
  ;

expression
  : assignment                        { $$ = $1; }
  | expression "," assignment         { $$ = tree.binary($1, Op::Comma, @2, $3); }
  ;

optional_assignment
  : %empty                            { $$ = nullptr; }
  | assignment                        { $$ = $1; }
  ;

assignment
  : cast                              { $$ = $1; }
  | assignment "@" assignment         { $$ = tree.binary($1, Op::Dot, @2, $3); }
  | assignment "*" assignment         { $$ = tree.binary($1, Op::Multiply, @2, $3); }
  | assignment "/" assignment         { $$ = tree.binary($1, Op::Divide, @2, $3); }
  | assignment "%" assignment         { $$ = tree.binary($1, Op::Remainder, @2, $3); }
  | assignment "+" assignment         { $$ = tree.binary($1, Op::Add, @2, $3); }
  | assignment "-" assignment         { $$ = tree.binary($1, Op::Subtract, @2, $3); }
  | assignment "<<" assignment        { $$ = tree.binary($1, Op::ShiftLeft, @2, $3); }
  | assignment ">>" assignment        { $$ = tree.binary($1, Op::ShiftRight, @2, $3); }
  | assignment "<" assignment         { $$ = tree.binary($1, Op::Less, @2, $3); }
  | assignment ">" assignment         { $$ = tree.binary($1, Op::Greater, @2, $3); }
  | assignment "<=" assignment        { $$ = tree.binary($1, Op::LessEqual, @2, $3); }
  | assignment ">=" assignment        { $$ = tree.binary($1, Op::GreaterEqual, @2, $3); }
  | assignment "==" assignment        { $$ = tree.binary($1, Op::Equal, @2, $3); }
  | assignment "!=" assignment        { $$ = tree.binary($1, Op::NotEqual, @2, $3); }
  | assignment "&" assignment         { $$ = tree.binary($1, Op::BitAnd, @2, $3); }
  | assignment "^" assignment         { $$ = tree.binary($1, Op::BitXor, @2, $3); }
  | assignment "|" assignment         { $$ = tree.binary($1, Op::BitOr, @2, $3); }
  | assignment "&&" assignment        { $$ = tree.binary($1, Op::LogicalAnd, @2, $3); }
  | assignment "||" assignment        { $$ = tree.binary($1, Op::LogicalOr, @2, $3); }
  | assignment "..." assignment       { $$ = tree.expression(Range{$1, feed.range(@2), $3}, @$); }
  | assignment "?" expression ":" assignment
                                      { $$ = tree.expression(Conditional{$1, feed.range(@2), $3, $5}, @$); }
  | assignment "=" assignment         { $$ = tree.assignment($1, @2, $3); }
  | assignment COMPOUND_ASSIGN assignment
                                      { $$ = tree.assignment($1, @2, $3); }
  ;

cast
  : unary                             { $$ = $1; }
  | "(" type ")" cast                 { $$ = tree.expression(Cast{$2, $4}, @$); }
  ;

unary
  : postfix                           { $$ = $1; }
  | prefix_operator cast              { $$ = tree.unary($1, @1, $2, @$); }
  | "*" "?" "(" expression ")" cast   { $$ = tree.expression(MaskedDereference{$4, $6}, @$); }
  | "sizeof" unary                    { $$ = tree.expression(Sizeof{.operand = $2}, @$); }
  | "sizeof" "(" type ")"             { $$ = tree.expression(Sizeof{.type = $3}, @$); }
  ;

prefix_operator
  : "+"                               { $$ = UnaryOperator::Plus; }
  | "-"                               { $$ = UnaryOperator::Minus; }
  | "!"                               { $$ = UnaryOperator::Not; }
  | "~"                               { $$ = UnaryOperator::Complement; }
  | "&"                               { $$ = UnaryOperator::AddressOf; }
  | "*"                               { $$ = UnaryOperator::Dereference; }
  | "^"                               { $$ = UnaryOperator::Transpose; }
  | "++"                              { $$ = UnaryOperator::PreIncrement; }
  | "--"                              { $$ = UnaryOperator::PreDecrement; }
  ;

postfix
  : primary                           { $$ = $1; }
  | postfix "[" entries "]"           { $$ = tree.expression(Subscript{$1, $3}, @$); }
  | postfix "(" optional_arguments ")"
                                      { $$ = tree.expression(Call{$1, $3}, @$); }
  | postfix "." name                  { $$ = tree.expression(Member{$1, $3, false}, @$); }
  | postfix "->" name                 { $$ = tree.expression(Member{$1, $3, true}, @$); }
  | postfix "++"                      { $$ = tree.unary(UnaryOperator::PostIncrement, @2, $1, @$); }
  | postfix "--"                      { $$ = tree.unary(UnaryOperator::PostDecrement, @2, $1, @$); }
  ;

primary
  : value_name                        { $$ = tree.identifier($1, @$); }
  | NUMBER                            { $$ = tree.literal(@1); }
  | CHARACTER                         { $$ = tree.literal(@1); }
  | strings                           { $$ = tree.expression(StringLiteral{$1}, @$); }
  | INVALID                           { $$ = tree.expression(Invalid{}, @$); }
  | "(" expression ")"                { $$ = $2; $$->parenthesized = true; $$->range = feed.range(@$); }
  | type_name "(" optional_arguments ")"
                                      { $$ = tree.expression(Call{tree.identifier($1, @1), $3}, @$); }
  | "bitcast" "<" type ">" "(" assignment ")"
                                      { $$ = tree.expression(Bitcast{$3, $6}, @$); }
  ;

strings
  : STRING                            { $$ = tree.string(@1); }
  | strings STRING                    { $$ = $1; $$ += tree.string(@2); }
  ;

optional_arguments
  : %empty                            {}
  | arguments                         { $$ = $1; }
  ;

arguments
  : assignment                        { $$ = {$1}; }
  | arguments "," assignment          { $$ = append($1, $3); }
  ;

entries
  : entry                             { $$ = {$1}; }
  | entries "," entry                 { $$ = append($1, $3); }
  ;

entry
  : assignment                        { $$ = {EntryKind::Index, feed.range(@$), $1}; }
  | "newaxis"                         { $$ = {EntryKind::NewAxis, feed.range(@$)}; }
  | "+"                               { $$ = {EntryKind::Sum, feed.range(@$)}; }
  | optional_assignment ":" optional_assignment
                                      { $$ = {EntryKind::Slice, feed.range(@$), nullptr, $1, $3}; }
  | optional_assignment ":" optional_assignment ":" optional_assignment
                                      { $$ = {EntryKind::Slice, feed.range(@$), nullptr, $1, $3, $5}; }
  ;

%%

namespace tilec::syntax {

void Parser::report_syntax_error(const context& state) const {
  std::array<symbol_kind_type, YYNTOKENS> kinds{};
  const auto last = kinds.begin() + state.expected_tokens(kinds.data(), YYNTOKENS);
  const auto expects = [&](symbol_kind_type kind) { return std::find(kinds.begin(), last, kind) != last; };

  // Default reductions have been made by now, so after a whole expression only what may close it is expected.
  // Of several choices, the first here says most.
  constexpr std::pair<symbol_kind_type, Expected> kChoices[] = {
      {symbol_kind::S_IF, Expected::Statement},
      {symbol_kind::S_NUMBER, Expected::Expression},
      {symbol_kind::S_INT, Expected::Type},
      {symbol_kind::S_WHILE, Expected::While},
      {symbol_kind::S_SEMICOLON, Expected::Semicolon},
      {symbol_kind::S_RIGHT_PARENTHESIS, Expected::RightParenthesis},
      {symbol_kind::S_RIGHT_BRACKET, Expected::RightBracket},
      {symbol_kind::S_RIGHT_BRACE, Expected::RightBrace},
      {symbol_kind::S_UNROLL_END, Expected::EndOfLine},
      {symbol_kind::S_COLON, Expected::Colon},
      {symbol_kind::S_NAME, Expected::Name},
      {symbol_kind::S_LEFT_PARENTHESIS, Expected::LeftParenthesis},
      {symbol_kind::S_STRING, Expected::String},
      {symbol_kind::S_LESS, Expected::Less},
      {symbol_kind::S_GREATER, Expected::Greater},
  };
  const auto* choice = std::ranges::find_if(kChoices, [&](const auto& entry) { return expects(entry.first); });
  recovery.note_error(state.location().begin, choice == std::end(kChoices) ? Expected::Other : choice->second);
}

void Parser::error(const Span&, const std::string& message) { support::internal_error(message); }

}  // namespace tilec::syntax
