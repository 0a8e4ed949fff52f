AllCops:
  TargetRubyVersion: 3.1
  NewCops: enable
  SuggestExtensions: false

Style/StringLiterals:
  EnforcedStyle: double_quotes
Style/StringLiteralsInInterpolation:
  EnforcedStyle: double_quotes

# `== 0` is one instruction where `zero?` is a call, and the gem makes one for each operator.
Style/NumericPredicate:
  Enabled: false
# Generated source is filled in with gsub.
Style/FormatStringToken:
  Enabled: false

Style/Documentation:
  Exclude: [tests/**/*]
Naming/MethodParameterName:
  AllowedNames: [at, id, it, to]

Metrics/AbcSize:
  Max: 30
  Exclude: [tests/**/*]
Metrics/CyclomaticComplexity:
  Max: 12
Metrics/PerceivedComplexity:
  Max: 12
Metrics/MethodLength:
  Max: 15
  CountAsOne: [array, hash, heredoc]
Metrics/ClassLength:
  Max: 130
Metrics/ModuleLength:
  Max: 130
