# frozen_string_literal: true

# Checks that Ruby finds nothing to warn of in any file, that the signatures are valid, and that they
# agree with the gem: each `def` has one, and each names a method that exists.

require "open3"
require "rbconfig"
require "rbs"
require "rbs/cli"
require "torchc"
require "torchc/hub"

ROOT = File.expand_path("../..", __dir__)
SIGNATURES = File.join(ROOT, "bindings/ruby/sig")

def warnings
  Dir.glob("{bindings,tests,examples,bench}/ruby/**/*.rb", base: ROOT).flat_map do |file|
    Open3.capture2e(RbConfig.ruby, "--disable-gems", "-wc", file, chdir: ROOT).first.lines.grep_v(/Syntax OK/)
  end
end

# Those of define_method and alias have another label.
def written_with_def?(method)
  code = RubyVM::InstructionSequence.of(method)
  code&.path&.start_with?(File.join(ROOT, "bindings")) && code.label == method.name.name
end

def disagreements(owner, name, declared)
  own = owner.instance_methods(false) + owner.private_instance_methods(false)
  written = own.select { |it| written_with_def?(owner.instance_method(it)) }
  (written - declared).map { |it| "#{name} has no signature for #{it}" } +
    (declared - own).reject { |it| bound?(owner, it) }.map { |it| "#{name} has a signature for no method: #{it}" }
end

def bound?(owner, name)
  owner.method_defined?(name) || owner.private_method_defined?(name) ||
    owner.ancestors.grep(Torch::Native::Binder).any? { |binder| binder.function(name) }
end

def declared_methods(environment, name, kind)
  members = environment.class_decls[TypeName("::#{name}")]&.decls&.flat_map { |it| it.decl.members } || []
  members.select { |it| it.respond_to?(:kind) && it.kind == kind }.flat_map do |member|
    case member
    when RBS::AST::Members::Alias then member.new_name
    when RBS::AST::Members::AttrWriter then :"#{member.name}="
    else member.name
    end
  end
end

RBS::CLI.new(stdout: StringIO.new, stderr: $stderr).run(["-I", SIGNATURES, "validate"])
environment = RBS::Environment.from_loader(RBS::EnvironmentLoader.new.tap { |it| it.add(path: Pathname(SIGNATURES)) })
owners = ObjectSpace.each_object(Module).select { |it| !it.singleton_class? && it.name&.match?(/\ATorch\b/) }
problems = warnings + owners.flat_map do |owner|
  { instance: owner, singleton: owner.singleton_class }.flat_map do |kind, holder|
    disagreements(holder, holder.inspect, declared_methods(environment, owner.name, kind))
  end
end
abort problems.join("\n") unless problems.empty?
