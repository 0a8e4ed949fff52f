# frozen_string_literal: true

module Torch
  # An object that lives in the library, until the garbage collector takes this one. Everything
  # that the gem keeps in it starts with `torchc_`, which leaves all other names to subclasses.
  #
  # A handle's number means nothing to a copy or to another process. So an object is copied and
  # serialized by its state, with Native::Copyable, or else not at all.
  class Handle
    def self.torchc_wrap(context, id) = allocate.torchc_hold(id, context.detach(id))

    attr_reader :torchc_id

    # `owner` releases the handle when it is collected.
    def torchc_hold(id, owner)
      @torchc_id = id
      @torchc_owner = owner
      self
    end

    # The blocks that the library may call on this object's behalf.
    def torchc_callbacks = @torchc_callbacks ||= {}

    # The same for all Ruby objects that stand for one object in the library.
    def torchc_identity = Native::Context.current.unguarded { |it| it.check(Native::C.identity(it.id, torchc_id)) }

    def eql?(other) = other.is_a?(Handle) && torchc_identity == other.torchc_identity
    alias == eql?

    def hash = torchc_identity.hash

    def inspect = "#<#{self.class}>"

    alias torchc_variables instance_variables

    # Only a subclass's own.
    def instance_variables = super.reject { |name| name.start_with?("@torchc_") }

    def marshal_dump = torchc_refuse("dumped")

    def marshal_load(_dumped) = torchc_refuse("loaded")

    # YAML calls these two.
    def encode_with(coder)
      coder.map = marshal_dump
    end

    def init_with(coder) = marshal_load(coder.map)

    def as_json(*) = torchc_refuse("written as JSON")

    def to_json(...) = as_json.to_json(...)

    private

    def initialize_copy(_source) = torchc_refuse("copied")

    def torchc_refuse(done)
      raise TypeError, "a #{self.class} cannot be #{done}#{"; use its state_dict" if respond_to?(:state_dict)}"
    end

    # Stands for the library's object that `made` has.
    def torchc_take(made) = torchc_hold(made.torchc_id, made.instance_variable_get(:@torchc_owner))

    def torchc_require_unfrozen
      raise FrozenError.new("can't modify frozen #{self.class}", receiver: self) if frozen?
    end

    # The library holds what a constructor was given, but only Ruby holds those objects' blocks.
    def torchc_constructed(arguments)
      @torchc_uses = arguments.flatten.grep(Handle).grep_v(Tensor)
    end
  end
end
