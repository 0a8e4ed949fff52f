# frozen_string_literal: true

module Torch
  module Native
    # Marshal and YAML for a Handle. Its `torchc_state` gives data, from which `torchc_restore` makes
    # another object in the library.
    module Dumpable
      def marshal_dump
        { "state" => torchc_state, "variables" => instance_variables.to_h { [_1.name, instance_variable_get(_1)] } }
      end

      def marshal_load(dumped)
        raise TypeError, "this dump of a #{self.class} does not hold its contents" unless dumped.key?("state")

        torchc_restore(dumped["state"])
        dumped["variables"].each { |name, value| instance_variable_set(name, value) }
      end
    end

    # The same, and `dup` and `clone`.
    module Copyable
      include Dumpable

      private

      def initialize_copy(source) = torchc_restore(source.send(:torchc_state))
    end

    # Copyable, for a class whose constructor's arguments and `state_dict` say all.
    module Resumable
      include Copyable

      def initialize(*arguments, **keywords)
        super
        @torchc_made_with = Torch.keep([arguments, keywords.transform_keys(&:name)])
      end

      private

      def torchc_state = [@torchc_made_with, state_dict]

      def torchc_restore(((arguments, keywords), state))
        Resumable.instance_method(:initialize).bind_call(self, *arguments, **keywords.transform_keys(&:to_sym))
        load_state_dict(state)
      end
    end
  end

  # The memory under a tensor.
  class Storage < Handle
    include Native::Copyable

    private

    def torchc_state = Torch.empty(0, dtype: :uint8).set!(self)

    def torchc_restore(bytes) = torchc_take(bytes.clone.storage)
  end
end
